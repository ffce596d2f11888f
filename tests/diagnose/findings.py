"""The findings that are about a program, and not about the machine that runs the tests."""
import pytest


def program_findings(report):
    return [finding for finding in report["findings"] if finding["kind"] != "placement"]


def skip_if_crowded(report):
    for finding in report["findings"]:
        if finding["text"].startswith("Other processes take the CPUs"):
            pytest.skip(finding["text"])


def expected_findings(report):
    """Where other processes swamp a fault, the diagnosis says so and rightly blames no rank."""
    findings = program_findings(report)
    if not findings:
        skip_if_crowded(report)
    return findings
