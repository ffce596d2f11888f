"""One job on two hosts, each a set of namespaces with its own name, address and output folder.
Their one link joins them to each other and to nothing else."""
import os
import shutil

import pytest

from events.support import CPUS, affinities, cores_of, cpus_in

ADDRESSES = {"east": "10.77.0.1", "west": "10.77.0.2"}


def enter(job, holder):
    return ["nsenter", f"--target={holder.pid}", "--net", "--uts", "--mount",
            f"--wdns={job.folder}"]


def make_host(job, name):
    """A process that holds the host's namespaces until the job ends."""
    (job.folder / name).mkdir()
    holder = job.start("unshare", "--net", "--uts", "--mount", "sh", "-c",
                       f"hostname {name} && mount --bind {name} local && ip link set lo up && "
                       "echo ready && exec sleep 300", privileged=True)
    if holder.stdout.readline() != "ready\n":
        pytest.skip(f"cannot make namespaces: {holder.stderr.read()}")
    return holder


@pytest.fixture(scope="module")
def run(shared_job):
    job = shared_job
    if os.geteuid() != 0:
        pytest.skip("making network namespaces needs root")
    if job.installation.is_mpich:
        pytest.skip("the hosts are entered through Open MPI's plm_rsh_agent")
    if not shutil.which("ip"):
        pytest.skip("needs ip, from iproute2")
    (job.folder / "local").mkdir()
    hosts = {name: make_host(job, name) for name in ADDRESSES}
    link = job.run(*enter(job, hosts["east"]), "ip", "link", "add", "wire", "type", "veth", "peer",
                   "name", "wire", "netns", hosts["west"].pid, privileged=True, status=None)
    if link.returncode:
        pytest.skip(f"cannot make a veth pair: {link.stderr}")
    for name, holder in hosts.items():
        job.run(*enter(job, holder), "sh", "-c",
                f"ip address add {ADDRESSES[name]}/24 dev wire && ip link set wire up",
                privileged=True)
    agent = job.folder / "agent"
    agent.write_text(f'#!/bin/sh\nshift\nexec {" ".join(enter(job, hosts["west"]))} sh -c "$*"\n')
    agent.chmod(0o755)

    command = job.mpi_command(job.build("affinity.c"), ranks=3, options=[
        "--host", "{east}:2,{west}:1".format(**ADDRESSES), "--bind-to", "none",
        "--mca", "plm_rsh_agent", agent, "-x", "INSTR_OUTPUT=local"])
    done = job.run(*enter(job, hosts["east"]), *command, privileged=True,
                   env={"INSTR_PIN": "auto", "OMPI_MCA_btl_tcp_if_include": "wire",
                        "OMPI_MCA_oob_tcp_if_include": "wire"})
    for name in ADDRESSES:
        shutil.copytree(job.folder / name, job.folder / "together", dirs_exist_ok=True)
    return job, [threads[0] for threads in affinities(done.stdout)]


def test_node_local_folders_merge_as_one_run(run):
    job, _ = run
    assert [len(job.rank_files(name)) for name in ADDRESSES] == [2, 1]
    assert not job.report("west")["run"]["complete"]
    report = job.report("together")
    assert report["run"]["complete"] and report["run"]["ranks_measured"] == 3
    assert [rank["host"] for rank in report["ranks"]] == ["east", "east", "west"]


@pytest.mark.skipif(len(cores_of(CPUS)) < 2, reason="needs two cores")
def test_each_host_shares_its_cores_among_its_own_ranks(run):
    job, cpus = run
    assert cpus[0] | cpus[1] == cpus[2] == set(CPUS) and not cpus[0] & cpus[1]
    assert [cpus_in(rank["cpus"]) for rank in job.report("together")["ranks"]] == cpus


def test_traffic_between_hosts_is_off_node(run):
    job, _ = run
    traffic = job.report("together")["traffic"]
    assert {(pair["from"], pair["to"]): (pair["bytes"], pair["on_node"]) for pair in traffic} == {
        (0, 1): (1000, True), (1, 2): (1000, False), (2, 0): (1000, False)}
