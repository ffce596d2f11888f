"""What a site administrator or a packager meets."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, SOURCE

MODULES = Path("/usr/share/modules/init/bash")


def test_plugins_are_installed_without_libtool_files(installation):
    assert {path.suffix for path in (installation.lib / "instr").iterdir()} == {".so"}


@pytest.mark.skipif(not MODULES.exists(), reason="environment-modules is not installed")
def test_the_module_file_loads_and_unloads(job):
    prefix = job.installation.prefix
    configured = os.environ["TEST_PREFIX"].removeprefix(f"{BUILD}/stage")
    [installed] = prefix.glob("share/modulefiles/instr/*")
    (job.folder / "instr").mkdir()
    (job.folder / "instr" / installed.name).write_text(
        installed.read_text().replace("{" + configured, "{" + str(prefix)))
    lines = job.run("bash", "-c", f"""
        source {MODULES}; module use .; echo $PATH
        module load instr/{installed.name}
        command -v instr; pkg-config --path instr-mpi; echo $MANPATH; echo ${{LD_PRELOAD-unset}}
        module unload instr; echo $PATH""").stdout.splitlines()
    before, command, package, manpath, preload, after = lines
    assert command == f"{prefix}/bin/instr"
    assert package == f"{prefix}/lib/pkgconfig/instr-mpi.pc"
    assert manpath.startswith(f"{prefix}/share/man:") and "" in manpath.split(":")
    assert preload == "unset" and after == before


def test_configure_names_every_missing_package_at_once(tmp_path):
    # Links to the sources, since configure refuses a source folder that holds a build.
    for name in "configure", "build-aux", "libinstr":
        (tmp_path / name).symlink_to(SOURCE / name)
    absent = ["ac_cv_path_ac_pt_PKG_CONFIG=", "ac_cv_path_PYTHON=", "ac_cv_prog_MPICC=",
              "ac_cv_header_perfmon_pfmlib_h=no", "ac_cv_lib_hdf5_H5Pset_file_locking=no",
              "ac_cv_lib_stdcpp___cxa_demangle=no"]
    done = subprocess.run(["./configure", "--quiet", *absent], cwd=tmp_path, text=True,
                          capture_output=True, env={"PATH": os.environ["PATH"]}, timeout=600)
    assert done.returncode == 1
    assert set(re.findall(r"install (\S+) \(Debian", done.stderr)) == {
        "pkg-config", "libhwloc-dev", "libpfm4-dev", "libhdf5-dev", "libdw-dev", "zlib1g-dev",
        "libjansson-dev", "g++", "python3", "libopenmpi-dev"}
