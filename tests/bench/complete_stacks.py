"""The share of complete stacks in short runs of real applications. Fails below 99%.

Usage: complete_stacks.py [APPLICATION...]
LD_LIBRARY_PATH is passed on, to try another BLAS.
"""
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

from harness import Installation, Job
from unwind.sampled import Samples

SILICON = """&control
 pseudo_dir='/usr/share/espresso/pseudo', outdir='.', tprnfor=.true., tstress=.true. /
&system
 ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=40, nbnd=16 /
&electrons
 conv_thr=1e-9 /
ATOMIC_SPECIES
 Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
 Si 0 0 0
 Si 0.25 0.25 0.25
K_POINTS automatic
 4 4 4 1 1 1
"""
WATER = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
SOL 216
"""
DYNAMICS = "nsteps=3000\ndt=0.002\ncoulombtype=PME\nrcoulomb=0.7\nrvdw=0.7\ngen-vel=yes\n"


def lammps(job):
    melt = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    (job.folder / "in.melt").write_text(melt + "run 2000\n")
    return ["lmp", "-in", "in.melt"], 2


def gromacs(job):
    (job.folder / "topol.top").write_text(WATER)
    (job.folder / "grompp.mdp").write_text(DYNAMICS)
    job.mpirun("gmx_mpi", "grompp", "-c", "/usr/share/gromacs/top/spc216.gro", ranks=1,
               preload=False)
    return ["--bind-to", "none", "gmx_mpi", "mdrun", "-ntomp", "2"], 1


def hpcc(job):
    lines = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text().splitlines(True)
    lines[10] = "1 Ps\n"
    (job.folder / "hpccinf.txt").write_text("".join(lines))
    return ["hpcc"], 2


def espresso(job):
    (job.folder / "si.in").write_text(SILICON)
    return ["pw.x", "-in", "si.in"], 2


APPLICATIONS = {"lmp": lammps, "gmx_mpi": gromacs, "hpcc": hpcc, "pw.x": espresso}


def measure(job, name):
    command, ranks = APPLICATIONS[name](job)
    job.mpirun(*command, ranks=ranks, timeout=600,
               env={"INSTR_SAMPLE": "1000Hz", "OMP_NUM_THREADS": 3 - ranks,
                    "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")})
    total, searched, rows, ends = 0, 0, 0, Counter()
    for rank in range(ranks):
        samples = Samples(job, rank)
        rows = max(rows, len(samples.rows))
        total += sum(row["samples"] for row in samples.rows)
        searched += sum(row["samples"] for row in samples.under("[searched]"))
        for row in samples.under("[incomplete]"):
            ends[row["frames"][-2]] += row["samples"]
    share = 1 - sum(ends.values()) / total
    print(f"{name:8} {total:6} samples, {share:8.3%} complete, of which {searched / total:.2%} "
          f"found by search; up to {rows} paths a rank")
    for frame, count in ends.most_common(5):
        print(f"         {count:6} end in {frame.function or '?'} of {frame.path}")
    return share >= 0.99


def main():
    good = True
    with Installation() as installation:
        for name in sys.argv[1:] or APPLICATIONS:
            if not shutil.which(name):
                print(f"{name:8} skipped: it is not installed")
                continue
            with Job(installation) as job:
                good &= measure(job, name)
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
