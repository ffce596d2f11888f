"""Rank 1 is late in regrid. Prints each function's CPU time on each rank, as JSON."""
import collections
import json
import time

from mpi4py import MPI

comm = MPI.COMM_WORLD
times = collections.Counter()


class Grid:
    def step(self):
        total = 0
        for i in range(100000):
            total += i * i


def regrid():
    return sum(i ** 2 for i in range(150000))


def timed(function):
    start = time.thread_time()
    function()
    times[function.__name__] += time.thread_time() - start


def main():
    for _ in range(80):
        if comm.rank == 1:
            timed(regrid)
        timed(Grid().step)
        comm.Barrier()
    everyone = comm.gather(times)
    if comm.rank == 0:
        print(json.dumps(sum(everyone, collections.Counter())))


main()
