AC_PREREQ([2.69])
AC_INIT([instr], [1.1.0])
AC_CONFIG_SRCDIR([libinstr/include/instr/instr.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
: "${ARFLAGS=cr}" "${AR_FLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG

INSTR_CHECK_DEPENDENCIES
INSTR_CHECK_MPI
INSTR_REPORT_MISSING
INSTR_COMMAND_LIBRARIES

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-missing-field-initializers"
AS_IF([test "x$enable_werror" = xyes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

dnl The installed files find each other by relative paths, so the whole prefix can be moved.
INSTR_RELATIVE_PATH([LIB_TO_BIN], [$libdir], [$bindir])
INSTR_RELATIVE_PATH([BIN_TO_LIB], [$bindir], [$libdir])

AC_CONFIG_FILES([Makefile version.h libinstr/instr.pc mpi/instr-mpi.pc])
AC_CONFIG_COMMANDS([plugins/include], [AS_MKDIR_P([plugins/include])
    ln -sf "$ac_abs_top_srcdir/libinstr/schema" "$ac_abs_top_srcdir/libinstr/util" plugins/include])
AC_OUTPUT
