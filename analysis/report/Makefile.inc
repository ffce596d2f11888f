analysis_libanalysis_a_SOURCES += \
	analysis/cli/reading.c \
	analysis/cli/reading.h \
	analysis/report/counter_shares.c \
	analysis/report/counter_shares.h \
	analysis/report/data/code.c \
	analysis/report/data/counters.c \
	analysis/report/data/data.h \
	analysis/report/data/files.c \
	analysis/report/data/findings.c \
	analysis/report/data/mpi.c \
	analysis/report/data/traffic.c \
	analysis/report/data/parts.c \
	analysis/report/data/quality.c \
	analysis/report/data/ranks.c \
	analysis/report/data/regions.c \
	analysis/report/data/run.c \
	analysis/report/data/sections.c \
	analysis/report/data/tables.c \
	analysis/report/data/time.c \
	analysis/report/wording.c \
	analysis/report/wording.h \
	analysis/report/flat.c \
	analysis/report/flat.h \
	analysis/report/measure.c \
	analysis/report/measure.h \
	analysis/report/report.c \
	analysis/report/report.h \
	analysis/report/series.c \
	analysis/report/series.h \
	analysis/report/text/counters.c \
	analysis/report/text/files.c \
	analysis/report/text/functions.c \
	analysis/report/text/findings.c \
	analysis/report/text/mpi.c \
	analysis/report/text/overview.c \
	analysis/report/text/parts.c \
	analysis/report/text/plugins.c \
	analysis/report/text/positions.c \
	analysis/report/text/tables.c \
	analysis/report/text/text.h \
	analysis/report/text/time.c \
	analysis/report/text/tree.c

analysis_instr_SOURCES += analysis/cli/report.c analysis/cli/status.c
