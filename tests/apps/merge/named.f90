! Procedures whose names the tests know.
module ocean
contains
    subroutine mix(depth)
        real :: depth
        depth = depth + 1
    end subroutine
end module

program tides
    use ocean
    real :: depth = 0
    call mix(depth)
end program
