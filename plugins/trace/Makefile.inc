plugins_libbuiltin_la_SOURCES += plugins/common/loop_service.h plugins/trace/lane.c \
	plugins/trace/lane.h plugins/trace/trace.c
