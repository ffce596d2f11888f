analysis_libanalysis_a_SOURCES += \
	analysis/threads/nodes.c \
	analysis/threads/private.h \
	analysis/threads/regions.c \
	analysis/threads/stand_in.c \
	analysis/threads/teams.c \
	analysis/threads/teams.h \
	analysis/threads/totals.c
