dnl INSTR_ADD_MPI(COMPILER WRAPPER): sets instr_family, or empties it if that is no usable MPI. The
dnl first of each family gets the layer: MPICC_family, MPI_CPPFLAGS_family and MPI_LIBS_family.
AC_DEFUN([INSTR_ADD_MPI], [
  AC_MSG_CHECKING([the MPI of $1])
  instr_cppflags= instr_libs= instr_family= instr_version=
  dnl Intel's wrapper puts its folders in quotes.
  for word in `$1 -show 2>/dev/null | tr -d '"'`; do
    AS_CASE([$word],
      [-I*], [instr_cppflags="$instr_cppflags -isystem ${word@%:@-I}"],
      [-DMPI_*], [instr_cppflags="$instr_cppflags $word"],
      [-L*|-l*|-Wl,*], [instr_libs="$instr_libs $word"])
  done
  cat >conftest.c <<END
@%:@include <mpi.h>
@%:@if defined(MPI_ABI_VERSION)
instr_mpi standard MPI_ABI_VERSION . MPI_ABI_SUBVERSION
@%:@elif defined(OPEN_MPI)
instr_mpi open_mpi OMPI_MAJOR_VERSION . OMPI_MINOR_VERSION
@%:@elif defined(MPICH)
instr_mpi mpich MPICH_VERSION
@%:@endif
END
  test -z "$instr_libs" || eval `$CC -E -P $CPPFLAGS $instr_cppflags conftest.c 2>&AS_MESSAGE_LOG_FD |
    $AWK '/^instr_mpi / { gsub(/"/, ""); print "instr_family=" $[]2, "instr_version=" $[]3 $[]4 $[]5 }'`
  rm -f conftest.c
  AC_MSG_RESULT([${instr_family:-none} $instr_version])
  AS_CASE([" $MPI_FAMILIES  "], [*" $instr_family "*], [], [
    MPI_FAMILIES="${MPI_FAMILIES:+$MPI_FAMILIES }$instr_family"
    AS_VAR_SET([MPICC_$instr_family], [$1])
    AS_VAR_SET([MPI_CPPFLAGS_$instr_family], [$instr_cppflags])
    AS_VAR_SET([MPI_LIBS_$instr_family], [$instr_libs])
    AS_VAR_SET([instr_version_$instr_family], [$instr_version])])])

AC_DEFUN([INSTR_MPI_FAMILY], [
  AC_SUBST([MPICC_$1])
  AC_SUBST([MPI_CPPFLAGS_$1])
  AC_SUBST([MPI_LIBS_$1])
  AM_CONDITIONAL([HAVE_$2], [test -n "$MPICC_$1"])
  AC_DEFINE_UNQUOTED([$2_LAYER], ["$instr_version_$1"], [The release that the layer is for, or "".])])

dnl Finds MPICC's MPI, which sets MPI_CPPFLAGS and MPI_LIBS, and one of each other family.
AC_DEFUN([INSTR_CHECK_MPI], [
  AC_ARG_VAR([MPICC], [the C compiler wrapper of the first MPI to build for])
  AC_ARG_VAR([OTHER_MPICC], [those of further MPIs, one of each family; by default all that are found])
  AC_CHECK_PROGS([MPICC], [mpicc])
  MPI_FAMILIES=
  INSTR_ADD_MPI([${MPICC:-false}])
  AS_IF([test -z "$instr_family"],
    [INSTR_MISSING([Open MPI, MPICH or an MPI with the standard ABI (or set MPICC)], [libopenmpi-dev], [openmpi-devel])])
  AC_SUBST([MPI_CPPFLAGS], [$instr_cppflags])
  AC_SUBST([MPI_LIBS], [$instr_libs])
  instr_others=$OTHER_MPICC
  AS_IF([test -z "${OTHER_MPICC+set}" && test "x$cross_compiling" = xno], [
    for name in "${MPICC}_abi" mpicc_abi mpicc.openmpi mpicc.mpich /usr/lib64/openmpi/bin/mpicc \
        /usr/lib64/mpich/bin/mpicc; do
      instr_others="$instr_others `command -v "$name"`"
    done])
  for instr_other in `echo "$instr_others" | tr , ' '`; do
    INSTR_ADD_MPI([$instr_other])
    AS_IF([test -z "$instr_family" && test -n "$OTHER_MPICC"],
      [AC_MSG_ERROR([OTHER_MPICC: $instr_other does not answer -show with an MPI that instr knows])])
  done
  AC_SUBST([MPI_FAMILIES])
  INSTR_MPI_FAMILY([open_mpi], [OPEN_MPI])
  INSTR_MPI_FAMILY([mpich], [MPICH])
  INSTR_MPI_FAMILY([standard], [STANDARD])])
