analysis_libanalysis_a_SOURCES += \
	analysis/diagnose/channels.c analysis/diagnose/channels.h \
	analysis/diagnose/blame.c analysis/diagnose/blame.h analysis/diagnose/derive.c \
	analysis/diagnose/derive.h analysis/diagnose/derived.h analysis/diagnose/diagnosis.c \
	analysis/diagnose/diagnosis.h analysis/diagnose/efficiency.c analysis/diagnose/efficiency.h \
	analysis/diagnose/excess.c analysis/diagnose/excess.h analysis/diagnose/groups.c \
	analysis/diagnose/groups.h analysis/diagnose/hosts.c analysis/diagnose/imbalance.c \
	analysis/diagnose/imbalance.h analysis/diagnose/lateness.c analysis/diagnose/matching.c \
	analysis/diagnose/matching.h analysis/diagnose/messaging.c analysis/diagnose/panel.c \
	analysis/diagnose/panel.h analysis/diagnose/placement.c analysis/diagnose/quality.c \
	analysis/diagnose/rows.c analysis/diagnose/rows.h analysis/diagnose/study.c \
	analysis/diagnose/study.h analysis/diagnose/transfer.c analysis/diagnose/transfer.h
