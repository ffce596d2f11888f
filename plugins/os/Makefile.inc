plugins_libbuiltin_la_SOURCES += plugins/os/os.c
