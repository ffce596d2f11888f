analysis_libanalysis_a_SOURCES += \
	analysis/machine/check_installation.c \
	analysis/machine/check_machine.c \
	analysis/machine/checks.c analysis/machine/checks.h \
	analysis/machine/inventory.c analysis/machine/inventory.h \
	analysis/machine/kernels.c analysis/machine/kernels.h \
	analysis/machine/tally.c analysis/machine/tally.h \
	analysis/machine/target.c analysis/machine/target.h \
	analysis/machine/validation.c analysis/machine/validation.h \
	analysis/machine/validation_report.c analysis/machine/validation_report.h
analysis_instr_SOURCES += analysis/cli/doctor.c analysis/cli/events.c analysis/cli/stat.c
