! Writes numbers as text: to a file, or with an argument only to a string.
subroutine dump(to_file)
    logical :: to_file
    character(16) :: text
    integer :: i
    open (9, file='numbers.txt')
    do i = 1, 600000
        if (to_file) then
            write (9, '(F16.6)') i/7d0
        else
            write (text, '(F16.6)') i/7d0
        end if
    end do
    close (9)
end subroutine

program formatted
    use mpi
    integer :: error
    call MPI_Init(error)
    call dump(command_argument_count() == 0)
    call MPI_Finalize(error)
end program
