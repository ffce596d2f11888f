plugins_libbuiltin_la_SOURCES += plugins/waits/waits.c plugins/waits/windows.c plugins/waits/windows.h
