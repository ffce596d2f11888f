libinstr_libcore_la_SOURCES += \
	libinstr/events/cpu.c libinstr/events/cpu.h \
	libinstr/events/definitions.c libinstr/events/definitions.h \
	libinstr/events/derived.c \
	libinstr/events/formula.c libinstr/events/formula.h \
	libinstr/events/generic.c \
	libinstr/events/list.c \
	libinstr/events/names.h \
	libinstr/events/native.c libinstr/events/native.h \
	libinstr/events/numeric.c \
	libinstr/events/parse_definitions.c \
	libinstr/events/pmus.c libinstr/events/pmus.h \
	libinstr/events/resolve.c libinstr/events/resolve.h \
	libinstr/events/sources.h \
	libinstr/events/sysfs.c \
	libinstr/events/terms.c
pkginclude_HEADERS += libinstr/include/instr/events.h

# Compiled in as one string, so that static links have them. The installed copies are to read.
METRIC_FILES = libinstr/events/groups.metrics libinstr/events/presets.metrics
dist_pkgdata_DATA += $(METRIC_FILES)
BUILT_SOURCES += libinstr/events/built_in.inc
CLEANFILES += libinstr/events/built_in.inc
libinstr/events/built_in.inc: $(METRIC_FILES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && (cd $(top_srcdir) && \
		$(SED) -e 's/[\\"]/\\&/g' -e 's/.*/"&\\n"/' $(METRIC_FILES)) >$@.tmp && mv $@.tmp $@
