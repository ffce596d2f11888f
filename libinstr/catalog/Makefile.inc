libinstr_libcore_la_SOURCES += \
	libinstr/catalog/builtin.c \
	libinstr/catalog/builtin.h \
	libinstr/catalog/catalog.c \
	libinstr/catalog/catalog.h \
	libinstr/catalog/counters.c \
	libinstr/catalog/counters.h \
	libinstr/catalog/descriptor.c \
	libinstr/catalog/descriptor.h
