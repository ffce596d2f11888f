"""Builds instr for arm64 and boots it in QEMU, whose software emulation has an exact PMU."""
import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, SOURCE

HERE = Path(__file__).resolve().parent
APPS = SOURCE / "tests/apps"
WORK = BUILD / "arm64"
FILES = WORK / "files"  # at the same path in the guest, so that the host finds the symbols
TRIPLET = "aarch64-linux-gnu"
LIBRARIES = f"usr/lib/{TRIPLET}"
TOOLS = {"qemu-system-aarch64": "qemu-system-arm", "cpio": "cpio",
         f"{TRIPLET}-gcc": f"gcc-{TRIPLET} libc6-dev-arm64-cross"}
UNIT_TESTS = ["unit_groups", "unit_overflow", "unit_histogram", "unit_attach", "unit_hardware"]
EXAMPLES = ["groups", "overflow", "values_at_overflow", "histogram", "attach"]
TIME_LIMIT = 900


def run(*command, **how):
    # The outer make's options and variables are for the host's build.
    environment = {name: value for name, value in os.environ.items()
                   if not re.fullmatch("MAKE.*|MFLAGS|CC|.*FLAGS|LIBS|MPICC", name)}
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="replace", env=environment, timeout=TIME_LIMIT, **how)
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout[-4000:]}\n{done.stderr}"
    return done.stdout


class Guest:
    def __init__(self):
        missing = [package for tool, package in TOOLS.items() if not shutil.which(tool)]
        assert not missing, f"make check-pmu needs: apt-get install {' '.join(missing)}"
        self.tree = Path(run(HERE / "fetch-guest").strip())
        libraries = self.tree / LIBRARIES
        self.compiler = [f"{TRIPLET}-gcc", f"--sysroot={self.tree}", f"-B{libraries}",
                         f"-Wl,-rpath-link,{libraries}"]
        self.mpi_flags = [f"-I{libraries}/openmpi/include", f"-L{libraries}/openmpi/lib", "-lmpi"]
        self.objects = WORK / self.tree.name

    def configure(self):
        source = SOURCE
        if (SOURCE / "config.status").exists():  # then it cannot be built elsewhere too
            source = WORK / "source"
            run("make", "-C", SOURCE, "distdir", f"distdir={source}")
        if (self.objects / "Makefile").exists():
            return
        self.objects.mkdir(parents=True, exist_ok=True)
        mpicc = self.objects / "mpicc"
        mpicc.write_text(f"#!/bin/sh\necho {' '.join(self.mpi_flags)}\n")
        mpicc.chmod(0o755)
        # Only the libraries are built here. The host's command reads what they write.
        unused = [f"{name}_{kind}=-DUNUSED" for name in ("HDF5", "DW", "ZLIB", "JANSSON")
                  for kind in ("CFLAGS", "LIBS")]
        run(source / "configure", f"--host={TRIPLET}", "--disable-static", "--enable-werror",
            f"CC={' '.join(self.compiler)}", f"MPICC={mpicc}", "CFLAGS=-O2 -g1",
            "HWLOC_CFLAGS= ", "HWLOC_LIBS=-lhwloc", "CMOCKA_CFLAGS= ", "CMOCKA_LIBS=-lcmocka",
            "ac_cv_lib_stdcpp___cxa_demangle=yes", *unused, cwd=self.objects)

    def build(self):
        self.configure()
        (self.objects / "guest.mk").write_text("include Makefile\ngenerated: $(BUILT_SOURCES)\n")
        run("make", "-f", "guest.mk", "generated", cwd=self.objects)
        programs = [*(f"tests/counters/{name}" for name in UNIT_TESTS),
                    "tests/events/unit_encodings"]
        run("make", f"-j{len(os.sched_getaffinity(0))}", "mpi/libinstr-mpi.la", *programs,
            cwd=self.objects)
        shutil.rmtree(FILES, ignore_errors=True)
        FILES.mkdir()
        for library in self.objects.glob("*/.libs/libinstr*.so*"):
            shutil.copy(library, FILES, follow_symlinks=False)
        for program in programs:
            shutil.copy(self.objects / program, FILES)
        for name in EXAMPLES:
            self.compile(SOURCE / f"docs/examples/{name}.c", f"-L{FILES}", "-linstr")
        self.compile(HERE / "two_to_one.c", *self.mpi_flags)
        self.compile(HERE / "own_counters.c", f"-L{FILES}", "-linstr")
        self.compile(HERE / "validate.c", "-D_GNU_SOURCE", f"-I{SOURCE}/analysis",
                     *(SOURCE / f"analysis/machine/{name}.c" for name in ("validation", "kernels")),
                     f"-L{FILES}", "-linstr")
        alone = ["-D_GNU_SOURCE", "-DWITHOUT_MPI", f"-I{APPS}", f"-L{FILES}", "-linstr"]
        self.compile(APPS / "wall/phases.c", *alone)
        self.compile(APPS / "wall/phases.c", *alone, "-O0", name="phases_O0")
        self.compile(APPS / "harmless/waits.c", *alone)

    def compile(self, source, *flags, name=None):
        run(*self.compiler, "-g", "-O2", f"-I{SOURCE}/libinstr/include", source, *flags,
            "-o", FILES / (name or source.stem))

    def needed_libraries(self, programs):
        found = set()
        while programs:
            names = re.findall(r"NEEDED +(\S+)", run(f"{TRIPLET}-objdump", "-p", *programs))
            paths = {self.tree / LIBRARIES / name for name in names}
            programs = [path for path in paths - found if path.exists()]
            found.update(programs)
        return found

    def system_files(self):
        """A small part of the tree, as the emulated kernel is slow to unpack."""
        libraries = self.tree / LIBRARIES
        networks = re.compile("ucx|ofi|openib|flux|romio")
        programs = [self.tree / "usr/bin/orterun", libraries / "libhwloc.so.15",
                    libraries / "libpfm.so.4", libraries / "libgcc_s.so.1",
                    *(path for path in libraries.glob("*/lib/*/*mca_*.so")
                      if not networks.search(path.name))]
        return {*programs, *self.needed_libraries([*programs, *FILES.iterdir()]),
                self.tree / "usr/bin/busybox", self.tree / "usr/lib/ld-linux-aarch64.so.1",
                *self.tree.glob("usr/share/openmpi/*.txt")}

    def pack(self):
        root = WORK / "root"
        shutil.rmtree(root, ignore_errors=True)
        for path in self.system_files():
            copy = root / path.relative_to(self.tree)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        for folder in ("bin", "lib"):
            (root / folder).symlink_to(f"usr/{folder}")
        shutil.copytree(FILES, root / FILES.relative_to("/"), symlinks=True)
        (root / "files").symlink_to(FILES)
        shutil.copy(SOURCE / "tests/events/named.metrics", root)
        shutil.copy(HERE / "init", root)
        run("chmod", "-R", "a+rX", root)
        run("sh", "-c", "find . | cpio --quiet -o -H newc -R 0:0 >../initramfs", cwd=root)

    def boot(self, part):
        """Runs one part of `init`. Returns each step's exit status and output, by name."""
        kernel, = self.tree.glob("boot/vmlinuz-*")
        # One instruction takes two cycles, so that the two counters cannot be mixed up.
        console = run("qemu-system-aarch64", "-M", "virt", "-accel", "tcg", "-cpu", "neoverse-n1",
                      "-smp", 1, "-m", 1024, "-icount", "shift=1,sleep=off", "-nic", "none",
                      "-display", "none", "-monitor", "none", "-serial", "stdio", "-no-reboot",
                      "-kernel", kernel, "-initrd", WORK / "initramfs",
                      "-append", f"console=ttyAMA0 quiet panic=-1 -- {part}",
                      stdin=subprocess.DEVNULL)
        (WORK / f"{part}.log").write_text(console)
        # QEMU exits with 0 after a panic too.
        assert "@@ finished" in console, console[-4000:]
        steps = re.findall(r"^@@ begin (\S+)\n(.*?)^@@ status (\d+)$", console, re.S | re.M)
        return {name: (int(status), output) for name, output, status in steps}
