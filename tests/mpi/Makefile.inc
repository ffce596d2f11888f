EXTRA_DIST += tests/mpi

UNIT_TESTS += tests/mpi/unit_launcher
tests_mpi_unit_launcher_SOURCES = tests/mpi/unit_launcher.c mpi/launcher.c
tests_mpi_unit_launcher_CPPFLAGS = $(UNIT_CPPFLAGS) -I$(top_srcdir)/mpi
tests_mpi_unit_launcher_LDADD = $(CMOCKA_LIBS)

UNIT_TESTS += tests/mpi/unit_handles
tests_mpi_unit_handles_SOURCES = tests/mpi/unit_handles.c mpi/handles.c
tests_mpi_unit_handles_CPPFLAGS = $(UNIT_CPPFLAGS) -I$(top_srcdir)/mpi $(MPI_CPPFLAGS)
tests_mpi_unit_handles_LDADD = $(UNIT_LIBS)

.PHONY: bench-calls list-unclassified check-mpich check-openmpi5

BENCHMARKS += bench-calls
bench-calls: stage
	@$(TEST_ENVIRONMENT) PEERS='$(PEERS)' $(PYTHON) $(top_srcdir)/tests/bench/calls.py

list-unclassified:
	@$(MPI_GENERATOR) --unclassified

# The MPI tests, in a build of their own for another MPI.
OTHER_MPI = CC='$(CC)' MAKE='$(MAKE)' PYTEST_FLAGS='$(PYTEST_FLAGS)' \
	$(SHELL) $(abs_top_srcdir)/tests/mpi/other-mpi
MPICH_MPICC = mpicc.mpich

check-mpich:
	+@$(OTHER_MPI) mpich '$(MPICH_MPICC)'

check-openmpi5:
	+@$(OTHER_MPI) openmpi5
