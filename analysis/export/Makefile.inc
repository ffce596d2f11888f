analysis_libanalysis_a_SOURCES += \
	analysis/export/callgrind.c \
	analysis/export/calls.c analysis/export/calls.h \
	analysis/export/export.c analysis/export/export.h \
	analysis/export/folded.c \
	analysis/export/gmon.c \
	analysis/export/perfetto.c \
	analysis/export/pprof.c \
	analysis/export/protobuf.c analysis/export/protobuf.h

if HAVE_OTF2
analysis_libanalysis_a_SOURCES += \
	analysis/export/otf2/archive.c analysis/export/otf2/archive.h \
	analysis/export/otf2/communicators.c \
	analysis/export/otf2/events.c \
	analysis/export/otf2/kinds.c analysis/export/otf2/kinds.h \
	analysis/export/otf2/requests.c analysis/export/otf2/requests.h
endif

analysis_instr_SOURCES += analysis/cli/export.c
