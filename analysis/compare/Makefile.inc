analysis_libanalysis_a_SOURCES += \
	analysis/compare/align.c \
	analysis/compare/align.h \
	analysis/compare/change_points.c \
	analysis/compare/change_points.h \
	analysis/compare/compare.c \
	analysis/compare/compare.h \
	analysis/compare/diff.c \
	analysis/compare/diff_text.c \
	analysis/compare/history.c \
	analysis/compare/history.h \
	analysis/compare/history_page.c \
	analysis/compare/history_text.c \
	analysis/compare/history_wording.c \
	analysis/compare/limit.c \
	analysis/compare/limit.h \
	analysis/compare/paths.c \
	analysis/compare/paths_text.c \
	analysis/compare/scaling.c \
	analysis/compare/scaling_text.c \
	analysis/compare/setup.c \
	analysis/compare/setup.h

analysis_instr_SOURCES += analysis/cli/compare.c

EXTRA_DIST += analysis/compare/history.css
BUILT_SOURCES += analysis/compare/history_style.bytes
CLEANFILES += analysis/compare/history_style.bytes
analysis/compare/history_style.bytes: analysis/html/page/theme.css analysis/compare/history.css
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $^ >$@.tmp && \
		$(SED) 's/[0-9][0-9]*/&,/g' $@.tmp >$@ && rm $@.tmp
