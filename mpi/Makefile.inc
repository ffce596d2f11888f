lib_LTLIBRARIES += mpi/libinstr-mpi.la
mpi_libinstr_mpi_la_SHORTNAME = layer
mpi_libinstr_mpi_la_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/libinstr/include \
	-I$(top_srcdir)/mpi -I$(top_builddir)/mpi -I$(top_srcdir)/plugins $(MPI_CPPFLAGS)
mpi_libinstr_mpi_la_SOURCES =
mpi_libinstr_mpi_la_LIBADD = libinstr/libinstr.la
mpi_libinstr_mpi_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,nodelete -Wl,-z,now \
	-Wl,-rpath,'$$ORIGIN'

pkgconfig_DATA += mpi/instr-mpi.pc

include mpi/interpose/Makefile.inc
