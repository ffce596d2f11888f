libinstr_libcore_la_SOURCES += \
	plugins/sampler/clocks.c \
	plugins/sampler/clocks.h \
	plugins/sampler/request.c \
	plugins/sampler/request.h \
	plugins/sampler/sampler.c \
	plugins/sampler/tables.c \
	plugins/sampler/tables.h \
	plugins/sampler/tick.c \
	plugins/sampler/tick.h \
	plugins/sampler/trigger.c \
	plugins/sampler/trigger.h
