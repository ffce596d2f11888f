analysis_libanalysis_a_SOURCES += analysis/diagnose/diagnosis.h
