"""As ring.c."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
for _ in range(10):
    world.Sendrecv(array("i", [0] * 3), (world.rank + 1) % world.size, recvbuf=array("i", [0] * 3))
total = array("i", [world.size])
world.Allreduce(MPI.IN_PLACE, total)
if world.rank == 0:
    print("sum", total[0])
