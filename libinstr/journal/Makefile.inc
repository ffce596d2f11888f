libinstr_libcore_la_SOURCES += \
	libinstr/journal/format.c \
	libinstr/journal/format.h \
	libinstr/journal/parsed.h \
	libinstr/journal/reader.c \
	libinstr/journal/reader.h \
	libinstr/journal/settle.c \
	libinstr/journal/writer.c \
	libinstr/journal/writer.h
