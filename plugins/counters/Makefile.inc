libinstr_libcore_la_SOURCES += plugins/counters/service.h
