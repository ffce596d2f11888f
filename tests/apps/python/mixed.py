"""Python and native code call each other, on several threads, with and without the GIL."""
import ctypes
import threading
import time
import zlib

from mpi4py import MPI


def compare(left, right):
    for _ in range(2000):
        pass
    return left[0] - right[0]


def sort():
    number = ctypes.POINTER(ctypes.c_int)
    numbers = (ctypes.c_int * 1000)(*(i * 7919 % 1000 for i in range(1000)))
    ctypes.CDLL(None).qsort(numbers, len(numbers), ctypes.sizeof(ctypes.c_int),
                            ctypes.CFUNCTYPE(ctypes.c_int, number, number)(compare))


def größe_計算():
    data = bytes(range(256)) * 40000
    for _ in range(6):
        zlib.compress(data, 9)


def doze():
    time.sleep(0.1)
    consume()  # or it would count as an idle helper


def numbers():
    for i in range(300):
        for _ in range(20000):
            pass
        yield i


def consume():
    return list(numbers())


def descend(depth):
    return descend(depth - 1) if depth else consume()


def main():
    sort()
    for work in größe_計算, doze:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    consume()
    descend(600)
    MPI.COMM_WORLD.Barrier()


main()
