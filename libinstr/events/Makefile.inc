libinstr_libcore_la_SOURCES += \
	libinstr/events/formula.c libinstr/events/formula.h \
	libinstr/events/resolve.h
