libinstr_libcore_la_SOURCES += \
	libinstr/topology/cpus.c libinstr/topology/cpus.h \
	libinstr/topology/hwloc_loader.c libinstr/topology/hwloc_loader.h \
	libinstr/topology/launch.c \
	libinstr/topology/machine.c \
	libinstr/topology/node.c libinstr/topology/node.h \
	libinstr/topology/pinning.c libinstr/topology/pinning.h \
	libinstr/topology/placement.c libinstr/topology/placement.h \
	libinstr/topology/shared_node.c libinstr/topology/shared_node.h
