! Two routines write through Fortran's runtime, and one through MPI-IO with a padded name.
program units
#ifdef F08
    use mpi_f08
#define HANDLE type(MPI_File)
#else
    use mpi
#define HANDLE integer
#endif
    implicit none
    integer :: error
    double precision :: field(100000) = 1
    call MPI_Init(error)
    call save_field(field)
    call save_table()
    call save_together(field)
    call MPI_Finalize(error)
contains
    subroutine save_field(values)
        double precision, intent(in) :: values(:)
        open (10, file='field', access='stream', status='replace')
        write (10) values
        close (10)
    end subroutine

    subroutine save_table()
        integer :: i
        open (11, file='table', status='replace')
        do i = 1, 5000
            write (11, '(i9)') i
        end do
        close (11)
    end subroutine

    subroutine save_together(values)
        double precision, intent(in) :: values(100000)
        character(len=40) :: name = 'together'
        HANDLE :: file
        call MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE + MPI_MODE_WRONLY, &
                           MPI_INFO_NULL, file, error)
        call MPI_File_write(file, values, 1000, MPI_DOUBLE_PRECISION, MPI_STATUS_IGNORE, error)
        call MPI_File_close(file, error)
    end subroutine
end program
