analysis_libanalysis_a_SOURCES += \
	analysis/profile/code.c \
	analysis/profile/costs.c \
	analysis/profile/foreign.c \
	analysis/profile/lines.c \
	analysis/profile/open.c \
	analysis/profile/private.h \
	analysis/profile/profile.h \
	analysis/profile/tables.c
