"""A Jacobi iteration with NumPy and mpi4py, on strips of a grid."""
import numpy
from mpi4py import MPI

comm = MPI.COMM_WORLD
above = comm.rank - 1 if comm.rank else MPI.PROC_NULL
below = comm.rank + 1 if comm.rank + 1 < comm.size else MPI.PROC_NULL
grid = numpy.zeros((64, 128))
grid[:, 0] = 1
for _ in range(12000):
    comm.Sendrecv(grid[1], above, recvbuf=grid[-1], source=below)
    comm.Sendrecv(grid[-2], below, recvbuf=grid[0], source=above)
    new = 0.25 * (grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:])
    comm.allreduce(float(abs(new - grid[1:-1, 1:-1]).max()), MPI.MAX)
    grid[1:-1, 1:-1] = new
