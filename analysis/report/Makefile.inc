analysis_libanalysis_a_SOURCES += \
	analysis/report/escape.c analysis/report/escape.h \
	analysis/report/grid.c analysis/report/grid.h \
	analysis/report/json.c analysis/report/json.h \
	analysis/report/memory.c analysis/report/memory.h \
	analysis/report/names.c analysis/report/names.h \
	analysis/report/page.c analysis/report/page.h \
	analysis/report/units.c analysis/report/units.h \
	analysis/report/sections.h \
	analysis/diagnose/hang.h
