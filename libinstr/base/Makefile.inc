libinstr_libcore_la_SOURCES += \
	libinstr/base/descriptors.c \
	libinstr/base/descriptors.h \
	libinstr/base/environment.c \
	libinstr/base/environment.h \
	libinstr/base/error.c \
	libinstr/base/error.h \
	libinstr/base/fd_thread.c \
	libinstr/base/fd_thread.h \
	libinstr/base/futex.c \
	libinstr/base/futex.h \
	libinstr/base/heap.c \
	libinstr/base/heap.h \
	libinstr/base/install.c \
	libinstr/base/install.h \
	libinstr/base/log.c \
	libinstr/base/log.h \
	libinstr/base/own_thread.c \
	libinstr/base/own_thread.h \
	libinstr/base/ranges.h \
	libinstr/base/raw_file.h \
	libinstr/base/seccomp.c \
	libinstr/base/seccomp.h \
	libinstr/base/sized.c \
	libinstr/base/sized.h \
	libinstr/base/text.c \
	libinstr/base/text.h \
	libinstr/base/vfork.h
