analysis_libanalysis_a_SOURCES += \
	analysis/merge/catalog.c \
	analysis/merge/catalog.h \
	analysis/merge/child.c \
	analysis/merge/child.h \
	analysis/merge/chunker.c \
	analysis/merge/chunker.h \
	analysis/merge/code.c \
	analysis/merge/code.h \
	analysis/merge/emit.c \
	analysis/merge/forked_pool.c \
	analysis/merge/reparent.c \
	analysis/merge/reparent.h \
	analysis/merge/identify.c \
	analysis/merge/identify.h \
	analysis/merge/idle.c \
	analysis/merge/idle.h \
	analysis/merge/markers.h \
	analysis/merge/merge.c \
	analysis/merge/merge.h \
	analysis/merge/openmp.c \
	analysis/merge/openmp.h \
	analysis/merge/options.h \
	analysis/merge/outputs.c \
	analysis/merge/outputs.h \
	analysis/merge/packet.c \
	analysis/merge/packet.h \
	analysis/merge/paths.c \
	analysis/merge/paths.h \
	analysis/merge/pool.h \
	analysis/merge/prepare.c \
	analysis/merge/prepare.h \
	analysis/merge/programs.c \
	analysis/merge/programs.h \
	analysis/merge/progress.c \
	analysis/merge/progress.h \
	analysis/merge/reader.c \
	analysis/merge/reader.h \
	analysis/merge/reducer.c \
	analysis/merge/reducer.h \
	analysis/merge/rollup.c \
	analysis/merge/rollup.h \
	analysis/merge/sources.c \
	analysis/merge/sources.h \
	analysis/merge/survey.c \
	analysis/merge/tables.c \
	analysis/merge/tables.h \
	analysis/merge/translate.c \
	analysis/merge/translate.h \
	analysis/merge/tree.c \
	analysis/merge/worker.c \
	analysis/merge/worker.h

analysis_libanalysis_a_SOURCES += analysis/cli/merge_command.c analysis/cli/merge_command.h

bin_PROGRAMS += analysis/instr-merge-mpi
analysis_instr_merge_mpi_CPPFLAGS = $(ANALYSIS_CPPFLAGS) $(MPI_CPPFLAGS)
analysis_instr_merge_mpi_SOURCES = analysis/cli/merge_mpi.c
analysis_instr_merge_mpi_LDADD = $(ANALYSIS_LIBS) $(MPI_LIBS)
