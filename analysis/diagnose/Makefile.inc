analysis_libanalysis_a_SOURCES += \
	analysis/diagnose/account/account.c \
	analysis/diagnose/account/account.h \
	analysis/diagnose/account/delays.c \
	analysis/diagnose/account/excess.c \
	analysis/diagnose/account/excess.h \
	analysis/diagnose/account/hosts.c \
	analysis/diagnose/account/imbalance.c \
	analysis/diagnose/account/own.c \
	analysis/diagnose/account/own.h \
	analysis/diagnose/account/purposes.c \
	analysis/diagnose/account/purposes.h \
	analysis/diagnose/account/replay.c \
	analysis/diagnose/account/replay.h \
	analysis/diagnose/account/roots.c \
	analysis/diagnose/account/samples.c \
	analysis/diagnose/account/samples.h \
	analysis/diagnose/account/sites.c \
	analysis/diagnose/account/strata.c \
	analysis/diagnose/account/threads.c \
	analysis/diagnose/account/totals.c \
	analysis/diagnose/account/upstream.c \
	analysis/diagnose/derive.c \
	analysis/diagnose/derive.h \
	analysis/diagnose/diagnosis.c \
	analysis/diagnose/diagnosis.h \
	analysis/diagnose/efficiency.c \
	analysis/diagnose/efficiency.h \
	analysis/diagnose/findings/causes.c \
	analysis/diagnose/findings/findings.c \
	analysis/diagnose/findings/findings.h \
	analysis/diagnose/findings/memory.c \
	analysis/diagnose/findings/own.c \
	analysis/diagnose/findings/placement.c \
	analysis/diagnose/findings/quality.c \
	analysis/diagnose/function_class.c \
	analysis/diagnose/function_class.h \
	analysis/diagnose/groups.c \
	analysis/diagnose/groups.h \
	analysis/diagnose/hangs/activity.c \
	analysis/diagnose/hangs/causes.c \
	analysis/diagnose/hangs/graph.c \
	analysis/diagnose/hangs/hang.c \
	analysis/diagnose/hangs/hang.h \
	analysis/diagnose/hangs/knots.c \
	analysis/diagnose/hangs/parts.h \
	analysis/diagnose/hangs/ranks.c \
	analysis/diagnose/job.c \
	analysis/diagnose/job.h \
	analysis/diagnose/libraries.c \
	analysis/diagnose/libraries.h \
	analysis/diagnose/loops.c \
	analysis/diagnose/loops.h \
	analysis/diagnose/matching/causality.c \
	analysis/diagnose/matching/clocks.c \
	analysis/diagnose/matching/clocks.h \
	analysis/diagnose/matching/drift.c \
	analysis/diagnose/matching/load.c \
	analysis/diagnose/matching/load_trace.c \
	analysis/diagnose/matching/loading.h \
	analysis/diagnose/matching/match.c \
	analysis/diagnose/matching/release.c \
	analysis/diagnose/matching/timeline.c \
	analysis/diagnose/matching/timeline.h \
	analysis/diagnose/paths.c \
	analysis/diagnose/paths.h \
	analysis/diagnose/windows/choice.c \
	analysis/diagnose/windows/private.h \
	analysis/diagnose/windows/windows.c \
	analysis/diagnose/windows/windows.h \
	analysis/diagnose/windows/work.c \
	analysis/diagnose/rank_list.c \
	analysis/diagnose/rank_list.h

BUILT_SOURCES += analysis/diagnose/function_classes.inc
CLEANFILES += analysis/diagnose/function_classes.inc
analysis/diagnose/function_classes.inc: mpi/functions.txt analysis/diagnose/Makefile.inc
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) '/^local:/ { exit } { gsub(/[:!]/, "") } \
		/^[a-z]/ { family = $$1; kind = $$2 } \
		/^ / { for (i = 1; i <= NF; i++) printf "{\"%s\", \"%s\", \"%s\"},\n", $$i, family, kind }' \
		$(top_srcdir)/mpi/functions.txt >$@.tmp && LC_ALL=C sort -o $@.tmp $@.tmp && mv $@.tmp $@
