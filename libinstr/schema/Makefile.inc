libinstr_libcore_la_SOURCES += \
	libinstr/schema/schema.h \
	libinstr/schema/waits.h
