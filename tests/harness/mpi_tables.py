"""Reads the mpi plugin's tables with h5py, and finds their call sites with addr2line."""
import subprocess
from collections import defaultdict

ADDRESS_BITS = 48
PROGRAM_MODULE = 1


def summed(rows, key, columns):
    totals = defaultdict(lambda: [0] * len(columns))
    for row in rows:
        for position, column in enumerate(columns):
            totals[key(row)][position] += row[column]
    return {name: tuple(values) for name, values in totals.items()}


def source_lines(program, sites):
    """The line of each address cell. All must lie in the program itself."""
    sites = list(sites)
    assert all(site >> ADDRESS_BITS == PROGRAM_MODULE for site in sites), sites
    addresses = "".join(f"{site % (1 << ADDRESS_BITS):x}\n" for site in sites)
    places = subprocess.run(["addr2line", "-e", program], input=addresses, capture_output=True,
                            text=True, check=True).stdout.splitlines()
    return {site: int(place.split(":")[-1].split()[0]) for site, place in zip(sites, places)}


def by_function(job, rank=0, path=None):
    """{function: (calls, bytes sent, bytes received)}"""
    return summed(job.rows("mpi/sites", rank, path), lambda row: row["function"],
                  ["calls", "bytes_sent", "bytes_received"])


def traffic(job, rank=0, path=None):
    """{peer: (messages sent, bytes sent, messages received, bytes received)}"""
    return summed(job.rows("mpi/traffic", rank, path), lambda row: row["peer"],
                  ["messages_sent", "bytes_sent", "messages_received", "bytes_received"])


def assert_as_expected(job, program, ranks):
    """Compares with what the program stated through tests/apps/mpi/expect.h. Calls that it says
    nothing of must have moved no data."""
    assert len(job.rank_files()) == ranks
    for rank in range(ranks):
        stated = [line.split() for line in open(job.folder / f"expected-{rank}.txt")]
        calls = [{"line": int(words[1]), "function": words[4].split("(")[0], "calls": 1,
                  "bytes_sent": int(words[2]), "bytes_received": int(words[3])}
                 for words in stated if words[0] == "call"]
        columns = ["calls", "bytes_sent", "bytes_received"]
        expected = summed(calls, lambda call: (call["line"], call["function"]), columns)
        rows = job.rows("mpi/sites", rank)
        lines = source_lines(program, {row["site"] for row in rows})
        counted = summed(rows, lambda row: (lines[row["site"]], row["function"]), columns)
        counted = {key: value for key, value in counted.items()
                   if key in expected or any(value[1:])}
        wrong = {key: (counted.get(key), "not", expected.get(key)) for key in {*counted, *expected}
                 if counted.get(key) != expected.get(key)}
        assert expected and not wrong, f"rank {rank}: {wrong}"
        for peer, *figures in (map(int, words[1:]) for words in stated if words[0] == "traffic"):
            assert traffic(job, rank)[peer] == tuple(figures), f"rank {rank} with {peer}"


def assert_ring(job, result, ranks=2):
    """What tests/apps/mpi/ring.c and its translations print, and what they must count."""
    assert f"sum {ranks * ranks}" in result.stdout
    assert len(job.rank_files()) == ranks
    for rank in range(ranks):
        counted = by_function(job, rank)
        assert counted["MPI_Sendrecv"] == (10, 120, 120)
        assert counted["MPI_Allreduce"] == (1, 4, 4)
        assert traffic(job, rank)[(rank + 1) % ranks][:2] == (10, 120)
