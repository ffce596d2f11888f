plugins_libbuiltin_la_SOURCES += \
	plugins/counters/counters.c \
	plugins/counters/selection.c plugins/counters/selection.h \
	plugins/counters/sources.c plugins/counters/sources.h \
	plugins/counters/totals.c plugins/counters/totals.h
