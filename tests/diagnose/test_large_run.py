"""The synthetic run that the benchmarks merge."""
from merge.rank_files import synthesize


def test_planted_slow_host_is_the_first_finding(job):
    run, slow_host = synthesize(job, 200)
    report = job.report(run)
    finding = report["findings"][0]
    assert finding["kind"] == "slow_host"
    assert slow_host in finding["text"]
    assert finding["ranks"] == [rank["rank"] for rank in report["ranks"]
                                if rank["host"] == slow_host]
