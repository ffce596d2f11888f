"""Runs commands in a scratch folder, under a time limit, and as an ordinary user."""
import contextlib
import json
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import h5py

from .rates import Crowding

TIME_LIMIT = 120
MOST_TIMED_RUNS = 4

# Ranks may outnumber the cores, and their traffic stays on this machine.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "HYDRA_IFACE": "lo",
    "UCX_TLS": "self,sm",
}


def kill_session(leader):
    """Launchers put ranks in process groups of their own, but leave them in the session."""
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if os.getsid(int(entry)) == leader:
                os.kill(int(entry), signal.SIGKILL)


def wait_until(condition, pause=0.01):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


class Job:
    def __init__(self, installation):
        self.installation = installation
        self.build = installation.build
        self.folder = Path(tempfile.mkdtemp(dir=installation.root))
        self.user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        if self.user:
            os.chown(self.folder, self.user.pw_uid, self.user.pw_gid)
        self.started = []
        self.is_disturbed = False  # a timed run was, however often it was made

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            if process.poll() is None:
                kill_session(process.pid)
                process.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self, *command, env=None, privileged=False):
        """Starts a command and returns its Popen. `privileged` keeps root, if the tests have it."""
        identity = {}
        if self.user and not privileged:
            identity = {"user": self.user.pw_uid, "group": self.user.pw_gid, "extra_groups": []}
        environment = {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LANG": "C.UTF-8",
                       "HOME": str(self.folder), **MPI_ENVIRONMENT, **(env or {})}
        process = subprocess.Popen(
            [str(word) for word in command], cwd=self.folder, text=True, errors="replace",
            env={name: str(value) for name, value in environment.items()},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True, **identity)
        self.started.append(process)
        return process

    def finish(self, process, status=0, timeout=TIME_LIMIT):
        """Waits for it and checks its exit status, unless `status` is None."""
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            kill_session(process.pid)
            raise AssertionError(f"{process.args} hung: {process.communicate()}") from None
        assert status in (None, process.returncode), \
            f"{process.args} exited with {process.returncode}:\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, *command, status=0, timeout=TIME_LIMIT, timed=False, **how):
        """`timed` is for a run whose times have known answers. If a hypervisor stops a CPU during
        it, its results are dropped unread and it is made again."""
        if not timed:
            return self.finish(self.start(*command, **how), status, timeout)
        earlier = set(self.folder.rglob("run-*"))
        for _ in range(MOST_TIMED_RUNS):
            for dropped in set(self.folder.rglob("run-*")) - earlier:
                shutil.rmtree(dropped)
            crowding = Crowding()
            done = self.run(*command, status=status, timeout=timeout, **how)
            if not crowding.by_hypervisor():
                return done
        self.is_disturbed = True
        return done

    def mpi_command(self, *program, ranks=2, preload=True, options=()):
        """`preload` is True for instr, False for nothing, or the value of LD_PRELOAD."""
        command = [self.installation.mpiexec, "-n", ranks, *options]
        if preload:
            library = self.installation.preload if preload is True else preload
            command += (["-genv", "LD_PRELOAD", library] if self.installation.is_mpich
                        else ["-x", f"LD_PRELOAD={library}"])
        return [*command, *program]

    def mpirun(self, *program, ranks=2, preload=True, options=(), **how):
        return self.run(*self.mpi_command(*program, ranks=ranks, preload=preload, options=options),
                        **how)

    def instr(self, *arguments, **how):
        return self.run(self.installation.instr, *arguments, **how)

    def report(self, *arguments):
        return json.loads(self.instr("report", "--format", "json", *arguments).stdout)

    def rank_files(self, output="instr-results"):
        return sorted((self.folder / output).rglob("rank-*.h5"))

    def rows(self, dataset, rank=0, path=None):
        """A table as h5py reads it from a rank file, or from `path`: a list of dicts."""
        with h5py.File(path or self.rank_files()[rank], "r") as file:
            table = file[dataset][()]
        return [{name: value.decode(errors="replace") if isinstance(value, bytes) else value
                 for name, value in zip(table.dtype.names, row)} for row in table.tolist()]
