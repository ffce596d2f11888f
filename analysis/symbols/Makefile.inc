analysis_libanalysis_a_SOURCES += \
	analysis/symbols/binary.c \
	analysis/symbols/binary.h \
	analysis/symbols/debug_info.c \
	analysis/symbols/debug_info.h \
	analysis/symbols/debuginfod.c \
	analysis/symbols/debuginfod.h \
	analysis/symbols/names.c \
	analysis/symbols/names.h \
	analysis/symbols/ranges.c \
	analysis/symbols/ranges.h \
	analysis/symbols/runtimes.c \
	analysis/symbols/runtimes.h \
	analysis/symbols/symbols.c \
	analysis/symbols/symbols.h
