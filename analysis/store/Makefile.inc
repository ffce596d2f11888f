analysis_libanalysis_a_SOURCES += \
	analysis/store/chunk.c \
	analysis/store/chunk.h \
	analysis/store/dataset.c \
	analysis/store/derived.h \
	analysis/store/folder.c \
	analysis/store/folder.h \
	analysis/store/inputs.c \
	analysis/store/inputs.h \
	analysis/store/keyset.c \
	analysis/store/keyset.h \
	analysis/store/layout.c \
	analysis/store/layout.h \
	analysis/store/leftovers.c \
	analysis/store/leftovers.h \
	analysis/store/liveness.c \
	analysis/store/liveness.h \
	analysis/store/memory.c \
	analysis/store/memory.h \
	analysis/store/migrate.c \
	analysis/store/migrate.h \
	analysis/store/parts.c \
	analysis/store/parts.h \
	analysis/store/path.c \
	analysis/store/path.h \
	analysis/store/private.h \
	analysis/store/rank_file.c \
	analysis/store/rank_file.h \
	analysis/store/row.h \
	analysis/store/schema.c \
	analysis/store/search.h \
	analysis/store/store.c \
	analysis/store/store.h \
	analysis/store/strings.c \
	analysis/store/strings.h \
	analysis/store/summary.c \
	analysis/store/summary.h \
	analysis/store/table.c \
	analysis/store/table.h

analysis_instr_SOURCES += analysis/cli/seal.c
