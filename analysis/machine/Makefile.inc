analysis_libanalysis_a_SOURCES += \
	analysis/machine/check_installation.c \
	analysis/machine/check_machine.c \
	analysis/machine/checkup.c analysis/machine/checkup.h \
	analysis/machine/inventory.c analysis/machine/inventory.h \
	analysis/machine/kernels.c analysis/machine/kernels.h \
	analysis/machine/tally.c analysis/machine/tally.h \
	analysis/machine/target.c analysis/machine/target.h \
	analysis/machine/validation.c analysis/machine/validation.h \
	analysis/machine/validation_report.c analysis/machine/validation_report.h
analysis_instr_SOURCES += analysis/cli/doctor.c analysis/cli/events.c analysis/cli/stat.c

# The macros of mpi.h that name its family and release, for `instr doctor`.
BUILT_SOURCES += analysis/machine/built_mpi.h
CLEANFILES += analysis/machine/built_mpi.h
analysis/machine/built_mpi.h: config.status
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CC) $(MPI_CPPFLAGS) -E -dM -include mpi.h -x c /dev/null | \
		$(SED) -n -E '/ (OMPI_M(AJ|IN)OR|MPICH)_VERSION /p' >$@.tmp && mv $@.tmp $@
