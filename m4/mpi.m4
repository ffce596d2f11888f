dnl Finds the MPI that MPICC names. Sets MPI_CPPFLAGS and MPI_LIBS.
AC_DEFUN([INSTR_CHECK_MPI], [
  AC_ARG_VAR([MPICC], [the C compiler wrapper of the MPI to build for])
  AC_CHECK_PROGS([MPICC], [mpicc])
  instr_mpi_line=`$MPICC -show 2>/dev/null`
  AS_IF([test -z "$MPICC" || test -z "$instr_mpi_line"],
    [INSTR_MISSING([MPI (or set MPICC)], [libopenmpi-dev], [openmpi-devel])])
  for word in $instr_mpi_line; do
    AS_CASE([$word],
      [-I*], [MPI_CPPFLAGS="$MPI_CPPFLAGS -isystem ${word@%:@-I}"],
      [-L*|-l*|-Wl,*], [MPI_LIBS="$MPI_LIBS $word"])
  done
  AC_SUBST([MPI_CPPFLAGS])
  AC_SUBST([MPI_LIBS])])
