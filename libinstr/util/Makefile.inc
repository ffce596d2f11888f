libinstr_libcore_la_SOURCES += \
	libinstr/util/assembly.h \
	libinstr/util/context.h \
	libinstr/util/cpu_clocks.h \
	libinstr/util/kernel.h \
	libinstr/util/launch_variables.h \
	libinstr/util/on_off.h \
	libinstr/util/quantity.h \
	libinstr/util/random.h \
	libinstr/util/read_clock.h \
	libinstr/util/read_file.h
