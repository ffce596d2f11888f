"""Jobs of several programs."""
from diagnose.runs import run
from harness import assert_rate


def coupled(job, arguments):
    """The command for a second program after the first, each on one rank."""
    first, second = (job.build("planted/imbalance.c", "-fno-optimize-sibling-calls", name=name)
                     for name in ("atmosphere", "ocean"))
    preload = "env", f"LD_PRELOAD={job.installation.preload}"
    return run(job, *preload, first, *arguments, ":", "-n", 1, *preload, second, *arguments,
               ranks=1, preload=False)[1]


def test_each_program_is_named_with_its_ranks(job):
    programs = coupled(job, ["balanced"])["run"]["programs"]
    assert [(each["command"].rpartition("/")[2], each["ranks"]) for each in programs] == \
        [("atmosphere balanced", [0]), ("ocean balanced", [1])]
    text = job.instr("report").stdout
    assert text.startswith("atmosphere + ocean: 2 ranks") and "rank 1" in text


def test_their_differing_work_is_no_imbalance(job):
    def check():
        report = coupled(job, [])
        first = report["findings"][0]
        assert first["ranks"] == [1] and "Give ocean more of the ranks" in first["text"]
        assert "load_imbalance" not in {row["kind"] for row in report["losses"]
                                        if row["ranks"] == [1]}

    assert_rate([check] * 2, most_failures=1)


def test_a_job_of_one_program(job):
    programs = run(job, job.build("mpi/ring.c"))[1]["run"]["programs"]
    assert [each["ranks"] for each in programs] == [[0, 1]]
