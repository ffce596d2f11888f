plugins_libbuiltin_la_SOURCES += \
	plugins/sampler/blocked.c \
	plugins/sampler/blocked.h \
	plugins/sampler/clocks.c \
	plugins/sampler/clocks.h \
	plugins/sampler/cpu_time.c \
	plugins/sampler/cpu_time.h \
	plugins/sampler/request.c \
	plugins/sampler/request.h \
	plugins/sampler/rhythm.c \
	plugins/sampler/rhythm.h \
	plugins/sampler/sampler.c \
	plugins/sampler/tables.c \
	plugins/sampler/tables.h \
	plugins/sampler/trigger.c \
	plugins/sampler/trigger.h \
	plugins/sampler/wait_kind.c \
	plugins/sampler/wait_kind.h
