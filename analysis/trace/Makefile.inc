analysis_libanalysis_a_SOURCES += \
	analysis/trace/file.c analysis/trace/file.h \
	analysis/trace/find.c analysis/trace/find.h
