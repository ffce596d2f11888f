"""A small case of Debian's OpenFOAM, for `simpleFoam -parallel` on 2 ranks."""
import shutil
from pathlib import Path

OPENFOAM = Path("/usr/share/doc/openfoam-examples/examples/incompressible/simpleFoam/pitzDaily")


def has_openfoam(job):
    return shutil.which("simpleFoam") and OPENFOAM.is_dir() and not job.installation.is_mpich


def prepare_openfoam(job, steps):
    """Returns the environment to run it in."""
    env = {"WM_PROJECT_DIR": "/usr/share/openfoam"}
    job.run("sh", "-ec", f"""
        cp -r {OPENFOAM}/. .
        find . -name '*.gz' -exec gunzip {{}} +
        sed -i -e '/^functions/,$d' -e 's/^endTime .*/endTime {steps};/' system/controlDict
        echo 'FoamFile {{ version 2.0; format ascii; class dictionary; object decomposeParDict; }}
              numberOfSubdomains 2; method simple; coeffs {{ n (2 1 1); }}' >system/decomposeParDict
        blockMesh && decomposePar""", env=env)
    return env
