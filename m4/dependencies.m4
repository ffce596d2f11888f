dnl INSTR_MISSING(WHAT, DEBIAN PACKAGE, FEDORA PACKAGE): noted now, reported with all the others.
AC_DEFUN([INSTR_MISSING], [instr_missing="$instr_missing
  $1: install $2 (Debian, Ubuntu) or $3 (Fedora, RHEL)"])

AC_DEFUN([INSTR_REPORT_MISSING],
  [AS_IF([test -n "$instr_missing"], [AC_MSG_ERROR([instr needs:$instr_missing])])])

dnl INSTR_SONAME(VARIABLE, LINKER FLAGS, LIBRARY): the name under which to dlopen a library.
AC_DEFUN([INSTR_SONAME], [
  instr_saved_LIBS=$LIBS
  LIBS="-Wl,--no-as-needed $2"
  AC_LINK_IFELSE([AC_LANG_PROGRAM],
    [$1=`$OBJDUMP -p conftest$EXEEXT | $AWK '/NEEDED +$3\./ { print $[]2 }'`])
  LIBS=$instr_saved_LIBS
  AC_DEFINE_UNQUOTED([$1], ["$$1"], [The soname of $3.])])

dnl The libraries of the commands that are outside the system's folders, as the loader finds them now.
AC_DEFUN([INSTR_COMMAND_LIBRARIES], [
  instr_saved_LIBS=$LIBS
  LIBS="-Wl,--no-as-needed $HDF5_LIBS $DW_LIBS $JANSSON_LIBS $ZLIB_LIBS $DEFLATE_LIBS $OTF2_LIBS $DEMANGLE_LIBS"
  instr_folders=`echo " $LDFLAGS $LIBS" | tr ' ' '\n' | $SED -n 's/^-L//p' | tr '\n' :`
  AS_IF([test "x$cross_compiling" = xno], [AC_LINK_IFELSE([AC_LANG_PROGRAM],
    [instr_libraries=`LD_LIBRARY_PATH=$instr_folders$LD_LIBRARY_PATH ldd ./conftest$EXEEXT |
      $AWK '$[]3 ~ "^/" && $[]3 !~ "^(/usr)?/lib(64)?/(@<:@^/@:>@*-linux-gnu/)?@<:@^/@:>@*$" { printf "%s:", $[]3 }'`])])
  LIBS=$instr_saved_LIBS
  AC_DEFINE_UNQUOTED([COMMAND_LIBRARIES], ["$instr_libraries"], [Paths, each with a colon after it.])])

dnl INSTR_RELATIVE_PATH(VARIABLE, FROM, TO)
AC_DEFUN([INSTR_RELATIVE_PATH], [
  $1=`test "x$prefix" = xNONE && prefix=$ac_default_prefix
      test "x$exec_prefix" = xNONE && exec_prefix=$prefix
      eval realpath -ms --relative-to="\"$2\"" "\"$3\""`
  AC_SUBST([$1])])

AC_DEFUN([INSTR_CHECK_DEPENDENCIES], [
  AS_IF([test -z "$PKG_CONFIG"], [INSTR_MISSING([pkg-config], [pkg-config], [pkgconf])])
  AC_SEARCH_LIBS([dlopen], [dl])
  AC_SEARCH_LIBS([timer_create], [rt])

  PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1],
    [INSTR_SONAME([HWLOC_SONAME], [$HWLOC_LIBS], [libhwloc])],
    [INSTR_MISSING([hwloc 2.1 or later], [libhwloc-dev], [hwloc-devel])])
  AC_CHECK_HEADER([perfmon/pfmlib.h], [INSTR_SONAME([PFM_SONAME], [-lpfm], [libpfm])],
    [INSTR_MISSING([libpfm4], [libpfm4-dev], [libpfm-devel])])
  PKG_CHECK_MODULES([HDF5], [hdf5-serial >= 1.10.7], [],
    [PKG_CHECK_MODULES([HDF5], [hdf5 >= 1.10.7], [],
      [AC_CHECK_LIB([hdf5], [H5Pset_file_locking], [HDF5_LIBS=-lhdf5],
        [INSTR_MISSING([HDF5 1.10.7 or later], [libhdf5-dev], [hdf5-devel])])])])
  PKG_CHECK_MODULES([DW], [libdw libelf], [],
    [INSTR_MISSING([libdw], [libdw-dev], [elfutils-devel])])
  PKG_CHECK_MODULES([ZLIB], [zlib], [], [INSTR_MISSING([zlib], [zlib1g-dev], [zlib-devel])])
  PKG_CHECK_MODULES([DEFLATE], [libdeflate], [DEFLATE_CFLAGS="$DEFLATE_CFLAGS -DHAVE_LIBDEFLATE"],
    [AC_MSG_NOTICE([merging is faster with libdeflate: install libdeflate-dev or libdeflate-devel])])
  PKG_CHECK_MODULES([JANSSON], [jansson], [],
    [INSTR_MISSING([Jansson], [libjansson-dev], [jansson-devel])])
  AC_CHECK_LIB([stdc++], [__cxa_demangle], [AC_SUBST([DEMANGLE_LIBS], [-lstdc++])],
    [INSTR_MISSING([libstdc++, to demangle names], [g++], [gcc-c++])])

  AC_ARG_WITH([otf2], [AS_HELP_STRING([--without-otf2], [leave out the export to OTF2])])
  AS_IF([test "x$with_otf2" != xno], [PKG_CHECK_MODULES([OTF2], [otf2 >= 3.0], [have_otf2=yes],
    [AS_IF([test "x$with_otf2" = xyes],
      [INSTR_MISSING([OTF2 3.0 or later], [libotf2-trace-dev], [otf2-devel])],
      [AC_MSG_WARN([the export to OTF2 needs OTF2 3.0: install libotf2-trace-dev or otf2-devel])])])])
  AS_IF([test "x$have_otf2" = xyes], [AC_DEFINE([HAVE_OTF2], [1], [Whether libotf2 is there.])])
  AM_CONDITIONAL([HAVE_OTF2], [test "x$have_otf2" = xyes])

  dnl The system's Python comes first: it is the one that sees the distribution's modules.
  AC_ARG_VAR([PYTHON], [Python 3, for the wrapper generator and the tests])
  AC_PATH_PROG([PYTHON], [python3], [], [/usr/bin:$PATH])
  AS_IF([test -z "$PYTHON"], [INSTR_MISSING([Python 3], [python3], [python3])])

  PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
    [AC_MSG_WARN([make check needs cmocka: install libcmocka-dev or libcmocka-devel])])
  AM_CONDITIONAL([HAVE_CMOCKA], [test "x$have_cmocka" = xyes])])
