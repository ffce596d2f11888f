"""Presets and groups on modelled CPUs, with no libpfm4. The codes are those of libpfm4's tables."""
import os
import re
import shutil

import pytest

from events.support import json_of, model_machine

INTEL, AMD = 0, 2
EMERALD, GRANITE, ALDER = (INTEL, 6, 0xcf), (INTEL, 6, 0xad), (INTEL, 6, 0x97)
ZEN3, BERGAMO, ZEN5 = (AMD, 0x19, 0x01), (AMD, 0x19, 0xa0), (AMD, 0x1a, 0x02)
GRAVITON3, GRACE, A64FX = 0x411fd401, 0x410fd4f0, 0x461f0010
NEW_INTEL, NEW_AMD, OTHER_ARM = (INTEL, 18, 1), (AMD, 0x1a, 0x50), 0x431f0af1
HYBRID = {"cpu_core/type": 4, "cpu_core/cpus": "0-7", "cpu_atom/type": 8, "cpu_atom/cpus": "8-15"}
INTEL_FLOPS = {0x1c7: 1, 0x4c7: 2, 0x10c7: 4, 0x40c7: 8}


def listed(job, *machine):
    found = json_of(job, "events", "group", "generic", "preset", env=model_machine(job, *machine))
    return {entry["name"]: entry for entry in found}


def codes(event):
    return {int(term["config"], 0): term["coefficient"] for term in event["terms"]}


def formulas(group):
    return {metric["name"]: metric["formula"] for metric in group["metrics"]}


@pytest.mark.parametrize("cpu, preset, expected", [
    (EMERALD, "PAPI_DP_OPS", INTEL_FLOPS), (GRANITE, "PAPI_DP_OPS", INTEL_FLOPS),
    (ALDER, "PAPI_DP_OPS", INTEL_FLOPS), (BERGAMO, "PAPI_FP_OPS", {0x1f03: 1}),
    (ZEN5, "PAPI_DP_OPS", {0x8f03: 1, 0xaf03: 1}), (GRACE, "PAPI_FP_OPS", {0x80c1: 1, 0x80c0: 1}),
    (A64FX, "PAPI_DP_OPS", {0x80c7: 1, 0x80c6: 4})])
def test_new_cpus_have_every_group(job, cpu, preset, expected):
    events = listed(job, cpu)
    assert codes(events[preset]) == expected
    for group in "ipc", "cache", "branch", "flops", "memory", "tlb":
        assert events[group]["events"] and all(events[n]["terms"] for n in events[group]["events"])
    assert {"memory-reads", "l1-fills"} <= set(formulas(events["memory"]))


def test_efficiency_cores_have_their_own_codes_and_no_flops(job):
    events = listed(job, ALDER, HYBRID)
    assert [(term["type"], term["config"]) for term in events["PAPI_BR_CN"]["terms"]] == [
        (4, "0x11c4"), (8, "0x7ec4")]
    assert events["PAPI_FP_OPS"]["terms"] == events["PAPI_L1_DCM"]["terms"] == []
    assert "P_CORE_FP_OPS" in formulas(events["flops"])["p-core-flops"]
    assert {term["type"] for term in events["P_CORE_FP_OPS"]["terms"]} == {4}


@pytest.mark.parametrize("cpu", [NEW_INTEL, NEW_AMD, OTHER_ARM])
def test_no_preset_falls_back_to_something_else(job, cpu):
    events = listed(job, cpu)
    assert events["PAPI_TLB_DM"]["terms"] == events["PAPI_FP_OPS"]["terms"] == []
    # Intel's architectural event has the prefetches, which LLC-load-misses lacks.
    assert events["PAPI_L3_TCM"]["terms"] == (events["cache-misses"]["terms"]
                                              if cpu == NEW_INTEL else [])
    assert ("l1-fills" in formulas(events["memory"])) == (cpu != OTHER_ARM)  # lines of any size


def test_the_a64fx_has_lines_of_256_bytes(job):
    memory = formulas(listed(job, A64FX)["memory"])
    assert memory["l1-fills"] == "256e-9 * {PAPI_L1_DCM} / time"
    assert memory["memory-reads"] == "256e-9 * {PAPI_L2_TCM} / time"


@pytest.mark.parametrize("cpu, level", [(GRACE, "level 1"), (ZEN5, "level 2"), (GRANITE, "last")])
def test_cache_misses_say_their_level(job, cpu, level):
    assert listed(job, cpu)["cache-misses"]["description"].startswith(level)


def test_neoverse_counts_retired_branches_and_real_page_walks(job):
    events = listed(job, GRAVITON3)
    assert (codes(events["PAPI_BR_INS"]), codes(events["PAPI_TLB_DM"])) == ({0x21: 1}, {0x34: 1})
    assert "branches" not in events["branch"]["events"]
    assert "level 1" in events["dTLB-load-misses"]["description"]


@pytest.mark.parametrize("cpu", [ZEN3, ZEN5])
def test_amds_taken_branches_leave_out_the_unconditional_ones(job, cpu):
    taken, every, conditional = 0xc4, 4, 0xd1
    assert codes(listed(job, cpu)["PAPI_BR_TKN"]) == {taken: 1, every: -1, conditional: 1}


def test_doctor_knows_a_cpu_that_libpfm4_does_not(job):
    checks = {row["name"]: row for row in json_of(job, "doctor", env=model_machine(job, ZEN5))}
    assert checks["presets"]["status"] == "ok" and "zen5" in checks["presets"]["finding"]


@pytest.mark.skipif(not shutil.which("strace") or os.geteuid() != 0 or os.cpu_count() < 2,
                    reason="needs strace, root and two CPUs")
def test_each_of_many_uncore_units_opens_on_its_own_socket(job):
    units = {}
    for unit in range(24):  # the kernel's clock stands in for each
        units.update({f"amd_umc_{unit}/type": 1, f"amd_umc_{unit}/cpumask": unit // 12})
    done = job.run("strace", "-e", "trace=perf_event_open", job.installation.instr, "stat", "-e",
                   "amd_umc/config=0/", "true", env=model_machine(job, BERGAMO, units),
                   privileged=True)
    cpus = re.findall(r"}, -1, (\d+), .* = \d", done.stderr)
    assert cpus[-24:] == ["0"] * 12 + ["1"] * 12 and "the whole node" in done.stdout
