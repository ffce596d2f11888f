"""Keeps the interpreter's frames changing in every way, and prints a sum of the results."""
import asyncio
import gc
import os
import threading

from mpi4py import MPI


class Cycle:
    def __init__(self):
        self.me = self

    def __del__(self):
        sum(range(20))


def chain(depth):
    yield depth
    if depth:
        yield from chain(depth - 1)


def descend(depth):
    if depth:
        return descend(depth - 1) + 1
    try:
        raise ValueError
    except ValueError:
        return MPI.COMM_SELF.allreduce(1)


async def switch():
    for _ in range(20):
        await asyncio.sleep(0)
    return 1


async def gather():
    return sum(await asyncio.gather(*(switch() for _ in range(10))))


def forever():
    while True:
        sum(chain(30))


def one_round(number):
    scope = {"MPI": MPI}
    exec(f"def made{number}():\n" + "\n" * number + " return MPI.COMM_SELF.allreduce(1)", scope)
    total = scope[f"made{number}"]() + asyncio.run(gather())
    for depth in range(0, 900, 30):
        total += descend(depth) + sum(chain(depth // 10))
        Cycle()
    worker = threading.Thread(target=descend, args=(300,))
    worker.start()
    worker.join()
    gc.collect(number % 3)
    if number % 10 == 0:
        child = os.fork()
        if not child:
            os._exit(sum(chain(10)))
        total += os.waitpid(child, 0)[1]
    return total


print(sum(one_round(number) for number in range(60)))
threading.Thread(target=forever, daemon=True).start()
