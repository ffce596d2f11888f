SIMULATOR = tests/diagnose/schedule.c tests/diagnose/schedule.h tests/diagnose/simulator.c \
	tests/diagnose/simulator.h
SIMULATOR_LINK = -Wl,--build-id=0x0123456789abcdef -Wl,--wrap=clock_gettime

UNIT_TESTS += tests/diagnose/unit_diagnosis tests/diagnose/unit_random_programs
tests_diagnose_unit_diagnosis_SOURCES = tests/diagnose/unit_diagnosis.c $(SIMULATOR)
tests_diagnose_unit_diagnosis_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_diagnose_unit_diagnosis_LDFLAGS = $(SIMULATOR_LINK)
tests_diagnose_unit_diagnosis_LDADD = $(ANALYSIS_LIBS) $(CMOCKA_LIBS)

tests_diagnose_unit_random_programs_SOURCES = tests/diagnose/unit_random_programs.c $(SIMULATOR)
tests_diagnose_unit_random_programs_CPPFLAGS = $(UNIT_CPPFLAGS)
tests_diagnose_unit_random_programs_LDFLAGS = $(SIMULATOR_LINK)
tests_diagnose_unit_random_programs_LDADD = $(ANALYSIS_LIBS) $(CMOCKA_LIBS)

SOAKS += soak-simulator
.PHONY: soak-simulator
soak-simulator: tests/diagnose/unit_random_programs
	tests/diagnose/unit_random_programs 100 4096

EXTRA_DIST += tests/diagnose
