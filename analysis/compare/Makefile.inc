analysis_libanalysis_a_SOURCES += \
	analysis/compare/align.c \
	analysis/compare/align.h \
	analysis/compare/compare.c \
	analysis/compare/compare.h \
	analysis/compare/diff.c \
	analysis/compare/diff_text.c \
	analysis/compare/scaling.c \
	analysis/compare/scaling_text.c \
	analysis/compare/setup.c

analysis_instr_SOURCES += analysis/cli/compare.c
