analysis_libanalysis_a_SOURCES += \
	analysis/export/callgrind.c \
	analysis/export/export.c analysis/export/export.h \
	analysis/export/folded.c \
	analysis/export/gmon.c \
	analysis/export/perfetto.c \
	analysis/export/pprof.c \
	analysis/export/protobuf.c analysis/export/protobuf.h

analysis_instr_SOURCES += analysis/cli/export.c
