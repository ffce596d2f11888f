libinstr_libcore_la_SOURCES += \
	libinstr/schema/core.h \
	libinstr/schema/counters.h \
	libinstr/schema/files.h \
	libinstr/schema/heap.h \
	libinstr/schema/mpi.h \
	libinstr/schema/os.h \
	libinstr/schema/sampler.h \
	libinstr/schema/schema.h \
	libinstr/schema/trace.h \
	libinstr/schema/waits.h
