analysis_libanalysis_a_SOURCES += analysis/html/html.h
