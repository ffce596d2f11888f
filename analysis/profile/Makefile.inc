analysis_libanalysis_a_SOURCES += \
	analysis/profile/cache.c \
	analysis/profile/cache.h \
	analysis/profile/code.c \
	analysis/profile/costs.c \
	analysis/profile/foreign.c \
	analysis/profile/programs.c \
	analysis/profile/lines.c \
	analysis/profile/memory_use.c \
	analysis/profile/memory_use.h \
	analysis/profile/open.c \
	analysis/profile/private.h \
	analysis/profile/profile.h \
	analysis/profile/trend.c \
	analysis/profile/trend.h \
	analysis/profile/tables.c

BUILT_SOURCES += analysis/profile/local_functions.inc
CLEANFILES += analysis/profile/local_functions.inc
analysis/profile/local_functions.inc: mpi/functions.txt
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) -e '1,/^local:/d' -e '/^[^ ]/,$$d' -e 's/[^ ][^ ]*/"&",/g' \
		$(top_srcdir)/mpi/functions.txt >$@.tmp && mv $@.tmp $@
