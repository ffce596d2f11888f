EXTRA_DIST += tests/mpi

UNIT_TESTS += tests/mpi/unit_launcher
tests_mpi_unit_launcher_SOURCES = tests/mpi/unit_launcher.c mpi/launcher.c
tests_mpi_unit_launcher_CPPFLAGS = $(UNIT_CPPFLAGS) -I$(top_srcdir)/mpi
tests_mpi_unit_launcher_LDADD = $(CMOCKA_LIBS)

UNIT_TESTS += tests/mpi/unit_handles
tests_mpi_unit_handles_SOURCES = tests/mpi/unit_handles.c mpi/layer/handles.c
tests_mpi_unit_handles_CPPFLAGS = $(UNIT_CPPFLAGS) -I$(top_srcdir)/mpi/layer $(MPI_CPPFLAGS)
tests_mpi_unit_handles_LDADD = $(UNIT_LIBS)

.PHONY: bench-calls list-unclassified check-other-mpis check-openmpi5

BENCHMARKS += bench-calls
bench-calls: stage
	@$(TEST_ENVIRONMENT) $(PYTHON) $(top_srcdir)/tests/bench/calls.py

list-unclassified:
	@$(MPI_GENERATOR)

# The MPI tests again, on the same installation, with each further MPI that it has a layer for.
OTHER_FAMILIES = $(wordlist 2,3,$(MPI_FAMILIES))
check-other-mpis: stage
	@test -n '$(OTHER_FAMILIES)' || { echo "configure found no other MPI; set OTHER_MPICC"; exit 1; }
	for mpicc in $(foreach family,$(OTHER_FAMILIES),'$(MPICC_$(family))'); do \
		(cd $(top_srcdir)/tests && $(TEST_ENVIRONMENT) MPICC="$$mpicc" MPICH_CC=gcc MPICH_CXX=g++ \
			$(PYTHON) -m pytest $(PYTEST_FLAGS) mpi) || exit 1; \
	done

check-openmpi5:
	+@CC='$(CC)' MAKE='$(MAKE)' PYTEST_FLAGS='$(PYTEST_FLAGS)' \
		$(SHELL) $(abs_top_srcdir)/tests/mpi/with-openmpi5
