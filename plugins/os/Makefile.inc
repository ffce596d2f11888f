libinstr_libcore_la_SOURCES += plugins/os/os.c plugins/common/read_file.h
