libinstr_libcore_la_SOURCES += plugins/waits/history.c plugins/waits/history.h \
	plugins/waits/record.c plugins/waits/record.h plugins/waits/roles.h plugins/waits/waits.c
