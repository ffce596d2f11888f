"""A box of water for Debian's GROMACS, for `gmx_mpi mdrun`."""
from pathlib import Path

WATER = Path("/usr/share/gromacs/top/spc216.gro")


def prepare_water(job):
    (job.folder / "topol.top").write_text(
        '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spc.itp"\n'
        "[ system ]\nwater\n[ molecules ]\nSOL 1728\n")
    (job.folder / "grompp.mdp").write_text("nsteps = 1000\ndt = 0.002\ncoulombtype = PME\n")
    job.run("sh", "-ec", f"gmx_mpi genconf -f {WATER} -nbox 2 2 2 -o conf.gro; gmx_mpi grompp")
