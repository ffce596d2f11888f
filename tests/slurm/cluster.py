"""A Slurm cluster of two nodes, in namespaces that reach nothing else and end with the tests."""
import os
import shutil

import pytest

from harness.job import wait_until

ADDRESS = "10.77.0.1"
NODES = "east", "west"
PAUSE = 0.25  # between looks, each of which starts a program

# Nothing outside the network namespace can connect, so the daemons need no keys.
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=head({address})
AuthType=auth/none
CredType=cred/none
StateSaveLocation={folder}/state
SlurmdSpoolDir=/dev/shm/spool
TmpFS=/dev/shm
SlurmctldPidFile={folder}/head.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/head.log
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
MpiDefault={interface}
MailProg=/bin/true
KillWait=5
NodeName=east NodeAddr={address} Port=7001 {hardware}
NodeName=west NodeAddr={address} Port=7002 {hardware}
PartitionName=all Nodes=ALL Default=YES MaxTime=3
"""

# Slurm resolves no address on a host that has only loopback.
START = """\
set -e
hostname head
mount --bind hosts /etc/hosts
ip link set lo up
ip link add wire type veth peer name other-end
ip address add {address}/24 dev wire
ip link set wire up
ip link set other-end up
slurmctld
for node in {nodes}; do
    unshare --uts --mount sh -c "hostname $node && mount -t tmpfs none /dev/shm && slurmd -N $node"
done
echo ready
sleep 1800 &
wait
"""


class Cluster:
    def __init__(self, job):
        if os.geteuid() != 0:
            pytest.skip("Slurm's daemons and their namespaces need root")
        for tool in "slurmctld", "slurmd", "srun", "ip":
            if not shutil.which(tool):
                pytest.skip(f"needs {tool}; install slurmctld, slurmd, slurm-client and iproute2")
        job.folder.chmod(0o755)
        self.environment = {"SLURM_CONF": job.folder / "slurm.conf"}
        hardware = job.run("slurmd", "-C").stdout.splitlines()[0].split(maxsplit=1)[1]
        self.environment["SLURM_CONF"].write_text(CONFIGURATION.format(
            address=ADDRESS, folder=job.folder, hardware=hardware,
            interface="pmi2" if job.installation.is_mpich else "pmix"))
        (job.folder / "hosts").write_text(
            f"127.0.0.1 localhost\n{ADDRESS} head {' '.join(NODES)}\n")
        self.holder = job.start("unshare", "--net", "--uts", "--pid", "--fork", "--kill-child",
                                "--mount-proc", "sh", "-c",
                                START.format(address=ADDRESS, nodes=" ".join(NODES)),
                                env=self.environment, privileged=True)
        if self.holder.stdout.readline() != "ready\n":
            pytest.skip(f"cannot start the cluster: {self.holder.stderr.read()}")
        wait_until(lambda: self.run(job, "sinfo", "-h", "-o", "%t %D").stdout == "idle 2\n", PAUSE)

    def run(self, job, *command):
        """Runs a command on the head node, in the job's folder and as its ordinary user."""
        return job.run("nsenter", f"--target={self.holder.pid}", "--net", "--uts", "--mount",
                       f"--pid=/proc/{self.holder.pid}/ns/pid_for_children",
                       f"--wdns={job.folder}", f"--setuid={job.user.pw_uid}",
                       f"--setgid={job.user.pw_gid}", *command,
                       env=self.environment, privileged=True)
