plugins_libbuiltin_la_SOURCES += \
	plugins/python/frames.c \
	plugins/python/frames.h \
	plugins/python/layouts.h \
	plugins/python/objects.c \
	plugins/python/objects.h \
	plugins/python/python.c

pythonmoduledir = $(pkgdatadir)/python
dist_pythonmodule_DATA = plugins/python/instr.py
