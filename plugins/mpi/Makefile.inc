plugins_libbuiltin_la_SOURCES += \
	plugins/mpi/communicator_table.c \
	plugins/mpi/communicator_table.h \
	plugins/mpi/files.c \
	plugins/mpi/files.h \
	plugins/mpi/open_calls.c \
	plugins/mpi/open_calls.h \
	plugins/mpi/plugin.c \
	plugins/mpi/statistics.c \
	plugins/mpi/statistics.h \
	plugins/mpi/tallies.c \
	plugins/mpi/tallies.h
