libinstr_libcore_la_SOURCES += \
	libinstr/signals/handlers.c libinstr/signals/handlers.h \
	libinstr/signals/interruptions.c libinstr/signals/interruptions.h \
	libinstr/signals/arch.c libinstr/signals/arch.h \
	libinstr/signals/sample_signal.c libinstr/signals/sample_signal.h \
	libinstr/signals/stack.c libinstr/signals/stack.h
