analysis_libanalysis_a_SOURCES += \
	analysis/present/escape.c \
	analysis/present/escape.h \
	analysis/present/grid.c \
	analysis/present/grid.h \
	analysis/present/json.c \
	analysis/present/json.h \
	analysis/present/labels.c \
	analysis/present/labels.h \
	analysis/present/names.c \
	analysis/present/names.h \
	analysis/present/page.c \
	analysis/present/page.h \
	analysis/present/units.c \
	analysis/present/units.h
