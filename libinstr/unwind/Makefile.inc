libinstr_libcore_la_SOURCES += \
	libinstr/unwind/cells.c \
	libinstr/unwind/cfi.h \
	libinstr/unwind/cfi_expression.c \
	libinstr/unwind/cfi_find.c \
	libinstr/unwind/cfi_program.c \
	libinstr/unwind/loader.c \
	libinstr/unwind/loader.h \
	libinstr/unwind/machine.c \
	libinstr/unwind/machine.h \
	libinstr/unwind/maps.c \
	libinstr/unwind/maps.h \
	libinstr/unwind/memory.c \
	libinstr/unwind/memory.h \
	libinstr/unwind/modules.c \
	libinstr/unwind/modules.h \
	libinstr/unwind/rules.c \
	libinstr/unwind/rules.h \
	libinstr/unwind/stack.c \
	libinstr/unwind/stack.h \
	libinstr/unwind/tables.c \
	libinstr/unwind/tree.c \
	libinstr/unwind/tree.h \
	libinstr/unwind/unwind.h \
	libinstr/unwind/walk.c \
	libinstr/unwind/walk.h
