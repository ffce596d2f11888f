program regions
  implicit none
  character(len=20) :: padded = 'inner'
  integer :: i
  call instr_start()
  call instr_region_begin('outer')
  do i = 1, 3
    call instr_region_begin(padded)
    call instr_region_end('inner')
  end do
  call instr_region_end('outer')
  call instr_stop()
end program regions
