ANALYSIS_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/analysis -I$(top_builddir)/analysis \
	-I$(top_srcdir)/plugins \
	$(HDF5_CFLAGS) $(DW_CFLAGS) $(JANSSON_CFLAGS) $(ZLIB_CFLAGS) $(DEFLATE_CFLAGS) $(OTF2_CFLAGS)
ANALYSIS_LIBS = analysis/libanalysis.a libinstr/libcore.la \
	$(HDF5_LIBS) $(DW_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) $(DEFLATE_LIBS) $(OTF2_LIBS) \
	$(DEMANGLE_LIBS) -lm

noinst_LIBRARIES += analysis/libanalysis.a
analysis_libanalysis_a_SHORTNAME = analysis
analysis_libanalysis_a_CPPFLAGS = $(ANALYSIS_CPPFLAGS)
analysis_libanalysis_a_SOURCES = analysis/cli/commands.h analysis/cli/usage.c analysis/cli/usage.h

bin_PROGRAMS += analysis/instr
analysis_instr_CPPFLAGS = $(ANALYSIS_CPPFLAGS)
analysis_instr_SOURCES = analysis/cli/main.c analysis/cli/plugins.c analysis/cli/run.c \
	analysis/cli/preloading.c analysis/cli/preloading.h
# A run path then outranks LD_LIBRARY_PATH, so that no module of the user's swaps HDF5.
analysis_instr_LDFLAGS = -Wl,--disable-new-dtags
analysis_instr_LDADD = $(ANALYSIS_LIBS)

include analysis/store/Makefile.inc
include analysis/symbols/Makefile.inc
include analysis/merge/Makefile.inc
include analysis/profile/Makefile.inc
include analysis/trace/Makefile.inc
include analysis/present/Makefile.inc
include analysis/threads/Makefile.inc
include analysis/diagnose/Makefile.inc
include analysis/report/Makefile.inc
include analysis/compare/Makefile.inc
include analysis/html/Makefile.inc
include analysis/export/Makefile.inc
include analysis/machine/Makefile.inc
