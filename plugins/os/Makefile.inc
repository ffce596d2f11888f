plugins_libbuiltin_la_SOURCES += plugins/os/limit.c plugins/os/limit.h plugins/os/os.c
