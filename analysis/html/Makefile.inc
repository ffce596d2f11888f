analysis_libanalysis_a_SOURCES += \
	analysis/html/calls.c \
	analysis/html/data.h \
	analysis/html/html.c analysis/html/html.h \
	analysis/html/matrix.c \
	analysis/html/ranks.c \
	analysis/html/series.c \
	analysis/html/sites.c \
	analysis/html/tables.c

# The page's sources are joined in this order, which is also that of the views' tabs.
PAGE_HTML = analysis/html/page/page.html
PAGE_CSS = \
	analysis/html/page/theme.css \
	analysis/html/page/layout.css \
	analysis/html/page/charts.css
PAGE_JS = \
	analysis/html/page/data.js \
	analysis/html/page/dom.js \
	analysis/html/page/format.js \
	analysis/html/page/routes.js \
	analysis/html/page/table.js \
	analysis/html/page/charts.js \
	analysis/html/page/heatmap.js \
	analysis/html/page/calltree.js \
	analysis/html/page/findings.js \
	analysis/html/page/pen.js \
	analysis/html/page/window.js \
	analysis/html/page/views/overview.js \
	analysis/html/page/views/waits.js \
	analysis/html/page/views/timeline.js \
	analysis/html/page/views/flame.js \
	analysis/html/page/views/functions.js \
	analysis/html/page/views/libraries.js \
	analysis/html/page/views/source.js \
	analysis/html/page/views/regions.js \
	analysis/html/page/views/mpi.js \
	analysis/html/page/views/paths.js \
	analysis/html/page/views/matrix.js \
	analysis/html/page/views/ranks.js \
	analysis/html/page/views/threads.js \
	analysis/html/page/views/placement.js \
	analysis/html/page/views/memory.js \
	analysis/html/page/views/files.js \
	analysis/html/page/views/plugins.js \
	analysis/html/page/views/run.js \
	analysis/html/page/main.js
EXTRA_DIST += $(PAGE_HTML) $(PAGE_CSS) $(PAGE_JS) analysis/html/page/jsconfig.json

PAGE_BYTES = analysis/html/frame.bytes analysis/html/style.bytes analysis/html/script.bytes
BUILT_SOURCES += $(PAGE_BYTES)
CLEANFILES += $(PAGE_BYTES)

analysis/html/frame.bytes: $(PAGE_HTML)
analysis/html/style.bytes: $(PAGE_CSS)
analysis/html/script.bytes: $(PAGE_JS)
$(PAGE_BYTES):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $^ >$@.tmp && \
		$(SED) 's/[0-9][0-9]*/&,/g' $@.tmp >$@ && rm $@.tmp
