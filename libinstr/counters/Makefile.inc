libinstr_libcore_la_SOURCES += \
	libinstr/counters/buffer.c libinstr/counters/buffer.h \
	libinstr/counters/caller.c libinstr/counters/caller.h \
	libinstr/counters/capabilities.c \
	libinstr/counters/control.c \
	libinstr/counters/deliver.c libinstr/counters/deliver.h \
	libinstr/counters/direct.h \
	libinstr/counters/group.c libinstr/counters/group.h \
	libinstr/counters/histogram.c libinstr/counters/histogram.h \
	libinstr/counters/open.c libinstr/counters/open.h \
	libinstr/counters/overflow.c libinstr/counters/overflow.h \
	libinstr/counters/perf.c libinstr/counters/perf.h \
	libinstr/counters/places.c libinstr/counters/places.h \
	libinstr/counters/polled.c libinstr/counters/polled.h \
	libinstr/counters/read.c libinstr/counters/read.h \
	libinstr/counters/ring.c libinstr/counters/ring.h \
	libinstr/counters/set.c libinstr/counters/set.h \
	libinstr/counters/signals.c libinstr/counters/signals.h \
	libinstr/counters/switches.c libinstr/counters/switches.h \
	libinstr/counters/timers.c \
	libinstr/counters/yield.c libinstr/counters/yield.h
