UNIT_TESTS += tests/diagnose/unit_diagnosis
tests_diagnose_unit_diagnosis_SOURCES = tests/diagnose/unit_diagnosis.c \
	tests/diagnose/simulator.c tests/diagnose/simulator.h
tests_diagnose_unit_diagnosis_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_diagnose_unit_diagnosis_LDFLAGS = -Wl,--build-id=0x0123456789abcdef
tests_diagnose_unit_diagnosis_LDADD = $(ANALYSIS_LIBS) $(CMOCKA_LIBS)

EXTRA_DIST += tests/diagnose
