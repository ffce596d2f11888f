"""How the layer gets into a program, and whom it meets there."""
import os
import re
import shlex
import shutil
import subprocess

import pytest

from harness import BUILD
from harness.mpi_tables import assert_ring, by_function

SHARED = ["-shared", "-fPIC"]


def output_of(*command, **how):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True,
                          **how).stdout


def test_the_table_classifies_every_function_of_the_installed_mpi():
    environment = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    assert output_of("make", "-s", "-C", BUILD, "list-unclassified", env=environment).split() == []


def test_every_wrapped_function_is_wrapped_in_fortran_too(job):
    def symbols(path):
        return {line.split()[-1] for line in output_of("nm", "-D", "--defined-only", path)
                .splitlines()}
    linked = re.findall(r"=> (\S*libmpi\S*)", output_of("ldd", job.build(
        "mpi/ring.f90", "-Wl,--no-as-needed")))
    own = symbols(job.installation.preload)
    wrapped = {name.lower() for name in own if re.fullmatch(r"MPIX?_[A-Z][a-z]\w*", name)}
    needed = {name for library in linked for name in symbols(library)
              if name.endswith("_") and re.sub(r"(_cptr|_f08|_f08ts)?(_large)?_+$", "", name)
              in wrapped}
    assert len(needed) > 500 and needed <= own


def test_the_layer_links_no_mpi(installation):
    assert not re.search(r"NEEDED.*libmpi", output_of("objdump", "-p", installation.preload))


@pytest.mark.parametrize("source", ["ring.c", "ring.f90"])
def test_mpi_loaded_late_and_privately(job, source):
    library = job.build(f"mpi/{source}", *SHARED)
    assert_ring(job, job.mpirun(job.build("mpi/late_loader.c", compiler="cc"), library))


def link_flags(installation, *options):
    environment = {"PKG_CONFIG_PATH": str(installation.lib / "pkgconfig")}
    return shlex.split(output_of(shutil.which("pkg-config"), "--libs", *options, "instr-mpi",
                                 f"--define-variable=prefix={installation.prefix}",
                                 env=environment))


@pytest.mark.parametrize("source", ["ring.c", "ring.f90"])
def test_relinking_with_the_shared_library(job, source):
    program = job.build(f"mpi/{source}", "-Wl,--as-needed", *link_flags(job.installation))
    needed = output_of("objdump", "-p", program)
    mpi = r"libmpi_usempif08|libmpichfort" if "f90" in source else r"libmpi(ch|_abi)?\.so"
    assert re.search(mpi, needed)
    result = job.mpirun(program, preload=False)
    assert_ring(job, result)
    assert "hides" not in result.stderr


def test_relinking_by_hand_survives_a_linker_that_drops_mpi(job):
    program = job.build("mpi/bindings.F90", "-DUSE_F08", "-ffree-line-length-none",
                        "-Wl,--as-needed", "-linstr-mpi", *job.installation.libinstr_flags)
    job.mpirun(program, preload=False)
    assert by_function(job)["MPI_Allgather"] == (1, 8, 16)


def build_static(job, source, *options):
    if not (job.installation.lib / "libinstr-mpi.a").exists():
        pytest.skip("configured with --disable-static")
    flags = [{"-linstr-mpi": "-l:libinstr-mpi.a", "-linstr": "-l:libinstr.a"}.get(flag, flag)
             for flag in link_flags(job.installation, "--static")]
    program = job.build(source, *options, "-Wl,--as-needed", *flags)
    assert "libinstr" not in output_of("objdump", "-p", program)
    return program


@pytest.mark.parametrize("source", ["ring.c", "ring.f90"])
def test_relinking_with_the_static_archive(job, source):
    result = job.mpirun(build_static(job, f"mpi/{source}"), preload=False,
                        env={"PATH": f"{job.installation.prefix}/bin:/usr/bin:/bin"})
    assert_ring(job, result)
    assert "hides" not in result.stderr
    assert {"counters", "sampler", "mpi"} <= {row["name"] for row in job.rows("core/plugins")}


@pytest.mark.statistical
def test_time_in_the_static_archive_is_not_the_programs(job):
    job.mpirun(build_static(job, "wall/elsewhere.c"), "probe", ranks=1, preload=False,
               env={"INSTR_SAMPLE": "2000Hz"})
    split = job.report()["time"]
    assert split["instr_s"] > 2 * split["compute_s"]


def test_the_static_archive_brings_every_interposed_function(job):
    def functions(*command):
        return {words[2] for words in map(str.split, output_of(*command).splitlines())
                if len(words) == 3 and words[1] in "TW"}
    program = build_static(job, "mpi/ring.c")
    interposed = {name for name in functions("nm", "-D", job.installation.preload)
                  if not name.lower().startswith(("mpi", "instr_"))}
    # That one excuses a library that is loaded early, which an archive is not.
    assert interposed - functions("nm", program) == {"__asan_default_options"}
    assert "pthread_create" in functions("nm", "-D", program)


def test_a_relinked_program_under_a_preload_is_measured_once(job):
    result = job.mpirun(build_static(job, "mpi/ring.c"),
                        env={"PATH": f"{job.installation.prefix}/bin:/usr/bin:/bin"})
    assert_ring(job, result)


@pytest.mark.parametrize("source", ["ring.c", "ring.f90"])
def test_the_same_command_measures_a_program_of_the_other_mpi(job, source):
    family, name = ("openmpi", "Open MPI") if job.installation.is_mpich else ("mpich", "MPICH")
    compiler = shutil.which(f"{'mpicc' if source.endswith('.c') else 'mpifort'}.{family}")
    if not compiler or f" {name} " not in job.instr("doctor", status=None).stdout:
        pytest.skip(f"instr was configured without {family}")
    program = job.build(f"mpi/{source}", compiler=compiler)
    assert_ring(job, job.run(f"mpiexec.{family}", "-n", 2, job.installation.instr, "run", program))
    assert job.report()["run"]["mpi_library"].startswith(name)


def test_a_program_of_an_unknown_mpi_runs_unmeasured(job):
    library = job.build("mpi/unknown_mpi.c", "-DLIBRARY", *SHARED, compiler="cc", name="libx.so")
    result = job.instr("run", job.build("mpi/unknown_mpi.c", library, compiler="cc"))
    assert result.stdout == "28\n"
    assert result.stderr.count("no layer for Unknown MPI 9") == 1 and "MPICC" in result.stderr
    assert not (job.folder / "instr-results").exists()


@pytest.mark.parametrize("flags", [[], ["-Wl,-z,now,-z,relro"]])
def test_functions_that_the_programs_mpi_lacks_stay_absent(job, flags):
    program = job.build("mpi/optional.c", *flags)
    bare = job.mpirun(program, ranks=1, preload=False).stdout
    assert "0 0" in bare and "1 1" in bare
    assert job.mpirun(program, ranks=1).stdout == bare


def test_the_static_archive_hides_none_of_the_programs_own_functions(job):
    program = build_static(job, "mpi/optional.c", "-rdynamic")
    assert "own helper: found" in job.mpirun(program, ranks=1, preload=False).stdout


class TestSecondTool:
    @staticmethod
    def run(job, first, *flags):
        libraries = [job.build("mpi/other_tool.c", *SHARED, *flags), job.installation.preload]
        preload = ":".join(map(str, libraries if first else reversed(libraries)))
        result = job.mpirun(job.build("mpi/ring.c"), preload=preload)
        assert result.stdout.count("the other tool saw 10") == 2
        return result

    def test_behind_instr_both_see_the_calls(self, job):
        result = self.run(job, False, "-DWRAP_INIT")
        assert_ring(job, result)
        assert "hides" not in result.stderr

    def test_in_front_the_hidden_functions_are_reported(self, job):
        result = self.run(job, True)
        assert len(re.findall(r"other_tool.*hides 1 MPI.*MPI_Sendrecv", result.stderr)) == 1
        assert any("MPI_Sendrecv" in row["text"] for row in job.rows("core/warnings"))
        assert set(by_function(job)) == {"MPI_Allreduce"}

    def test_in_front_a_hidden_start_is_reported(self, job):
        result = self.run(job, True, "-DWRAP_INIT")
        assert len(re.findall(r"measured nothing.*other_tool.*MPI_Init", result.stderr)) == 1
        assert not job.rank_files()
