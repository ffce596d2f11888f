! The same calls in mpif.h, `use mpi` (USE_MPI) and `use mpi_f08` (USE_F08, and also NO_IERROR), on
! 2 ranks. It states what each must count as expect.h does.
#ifdef USE_F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
#ifdef NO_IERROR
#define END )
#else
#define END , ierror)
#endif
#define WORLD MPI_COMM_WORLD

program bindings
#if defined(USE_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if !defined(USE_F08) && !defined(USE_MPI)
  include 'mpif.h'
#endif
  integer :: rank, other, ierror, provided, unit
  integer, volatile :: values(64), inbox(64)
  character(len=32) :: path

  call MPI_Init_thread(MPI_THREAD_SINGLE, provided END
  call MPI_Comm_rank(WORLD, rank END
  other = 1 - rank
  write (path, '(a, i0, a)') 'expected-', rank, '.txt'
  open (newunit=unit, file=path)
  call sentinels
  call requests
  call objects
  call recycled_handle
  call bad_call
  call MPI_Pcontrol(0)
  call MPI_Barrier(WORLD END
  call MPI_Pcontrol(1)
  close (unit)
  call MPI_Finalize(ierror)

contains

  subroutine expect(line, name, sent, received)
    integer, intent(in) :: line, sent, received
    character(len=*), intent(in) :: name
    write (unit, '(a, 3(1x, i0), 1x, a)') 'call', line, sent, received, name
  end subroutine

  subroutine sentinels
    HANDLE(MPI_Datatype) :: absolute, types(2)
    integer(kind=MPI_ADDRESS_KIND) :: address(1)
    integer :: ones(2) = [1, 1], offsets(2) = [0, 4]

    values = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, values, 3, MPI_INTEGER, MPI_SUM, WORLD END
    call expect(__LINE__ - 1, 'MPI_Allreduce', 12, 12)
    if (values(3) /= 3) error stop 'in-place reduction'
    call MPI_Allgather(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, values, 2, MPI_INTEGER, WORLD END
    call expect(__LINE__ - 1, 'MPI_Allgather', 8, 16)
    types = MPI_INTEGER
    call MPI_Alltoallw(values, ones, offsets, types, inbox, ones, offsets, types, WORLD END
    call expect(__LINE__ - 1, 'MPI_Alltoallw', 8, 8)

    values = rank + 10
    call MPI_Get_address(values, address(1) END
    call MPI_Type_create_hindexed(1, [5], address, MPI_INTEGER, absolute END
    call MPI_Type_commit(absolute END
    call MPI_Sendrecv(MPI_BOTTOM, 1, absolute, other, 0, inbox, 64, MPI_INTEGER, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE END
    call expect(__LINE__ - 1, 'MPI_Sendrecv', 20, 20)
    if (inbox(5) /= other + 10) error stop 'MPI_BOTTOM'
    call MPI_Type_free(absolute END
  end subroutine

  subroutine post(r)
    HANDLE(MPI_Request) :: r(3)
    r(1) = MPI_REQUEST_NULL
    call MPI_Irecv(inbox(1), 32, MPI_INTEGER, other, 1, WORLD, r(2) END
    call expect(__LINE__ - 1, 'MPI_Irecv', 0, 4)
    call MPI_Irecv(inbox(33), 32, MPI_INTEGER, MPI_ANY_SOURCE, 2, WORLD, r(3) END
    call expect(__LINE__ - 1, 'MPI_Irecv', 0, 28)
    call MPI_Send(values, 7, MPI_INTEGER, other, 2, WORLD END
    call expect(__LINE__ - 1, 'MPI_Send', 28, 0)
    call MPI_Send(values, 1, MPI_INTEGER, other, 1, WORLD END
    call expect(__LINE__ - 1, 'MPI_Send', 4, 0)
  end subroutine

  subroutine requests
    HANDLE(MPI_Request) :: r(3)
    HANDLE(MPI_Message) :: message
    integer :: i, which, done, indexes(3)
    logical :: flag

    call post(r)
    call MPI_Waitall(3, r, MPI_STATUSES_IGNORE END
    call expect(__LINE__ - 1, 'MPI_Waitall', 0, 0)
    call post(r)
    do i = 1, 2
      call MPI_Waitany(3, r, which, MPI_STATUS_IGNORE END
      call expect(__LINE__ - 1, 'MPI_Waitany', 0, 0)
    end do
    call post(r)
    done = 0
    do while (done /= MPI_UNDEFINED)
      call MPI_Waitsome(3, r, done, indexes, MPI_STATUSES_IGNORE END
    end do
    call post(r)
    flag = .false.
    do while (.not. flag)
      call MPI_Test(r(2), flag, MPI_STATUS_IGNORE END
    end do
    call MPI_Wait(r(3), MPI_STATUS_IGNORE END

    call MPI_Send_init(values, 2, MPI_INTEGER, other, 3, WORLD, r(1) END
    call MPI_Startall(1, r END
    call expect(__LINE__ - 1, 'MPI_Startall', 8, 0)
    call MPI_Mprobe(other, 3, WORLD, message, MPI_STATUS_IGNORE END
    call MPI_Mrecv(inbox, 64, MPI_INTEGER, message, MPI_STATUS_IGNORE END
    call expect(__LINE__ - 1, 'MPI_Mrecv', 0, 8)
    call MPI_Wait(r(1), MPI_STATUS_IGNORE END
    call MPI_Request_free(r(1) END
  end subroutine

  subroutine objects
    HANDLE(MPI_Comm) :: reversed
    HANDLE(MPI_File) :: file

    call MPI_Comm_split(WORLD, 0, -rank, reversed END
    call expect(__LINE__ - 1, 'MPI_Comm_split', 0, 0)
    call MPI_Comm_set_name(reversed, 'reversed' END
    call MPI_Bcast(values, 3, MPI_INTEGER, 0, reversed END
    call expect(__LINE__ - 1, 'MPI_Bcast', 12 * rank, 12 * other)
    call MPI_Comm_free(reversed END
    call MPI_File_open(WORLD, 'fortran data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file END
    call MPI_File_write_at(file, int(8 * rank, MPI_OFFSET_KIND), values, 2, MPI_INTEGER, MPI_STATUS_IGNORE END
    call expect(__LINE__ - 1, 'MPI_File_write_at', 8, 0)
    call MPI_File_close(file END
  end subroutine

  ! A finished request's number passes to a persistent one, and its place in instr to a communicator.
  subroutine recycled_handle
    HANDLE(MPI_Request) :: r(3)
    HANDLE(MPI_Comm) :: copies(1000)
    integer :: i

    call post(r)
    call MPI_Waitall(3, r, MPI_STATUSES_IGNORE END
    do i = 1, size(copies)
      call MPI_Comm_dup(MPI_COMM_SELF, copies(i) END
    end do
    call MPI_Send_init(values, 2, MPI_INTEGER, other, 4, WORLD, r(1) END
    call MPI_Recv_init(inbox, 64, MPI_INTEGER, other, 4, WORLD, r(2) END
    call MPI_Startall(2, r END
    call expect(__LINE__ - 1, 'MPI_Startall', 8, 8)
    call MPI_Waitall(2, r, MPI_STATUSES_IGNORE END
    do i = 1, 2
      call MPI_Request_free(r(i) END
    end do
  end subroutine

  subroutine bad_call
    integer :: error, class
    call MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN END
    call MPI_Send(values, 1, MPI_INTEGER, 99, 0, WORLD, error)
    call expect(__LINE__ - 1, 'MPI_Send', 0, 0)
    call MPI_Error_class(error, class END
    if (class /= MPI_ERR_RANK) error stop 'error code'
    call MPI_Send(values, 1, MPI_INTEGER, 99, 0, WORLD END
    call expect(__LINE__ - 1, 'MPI_Send', 0, 0)
  end subroutine
end program
