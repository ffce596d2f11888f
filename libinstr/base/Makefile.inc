libinstr_libcore_la_SOURCES += \
	libinstr/base/context.h \
	libinstr/base/environment.c \
	libinstr/base/environment.h \
	libinstr/base/error.c \
	libinstr/base/error.h \
	libinstr/base/install.c \
	libinstr/base/install.h \
	libinstr/base/log.c \
	libinstr/base/log.h \
	libinstr/base/raw_file.h \
	libinstr/base/sized.c \
	libinstr/base/sized.h \
	libinstr/base/text.c \
	libinstr/base/text.h
