"""The system calls of a job's ranks, as strace sees them."""
import re
import shutil


def calls_by_process(job, selected, *program, ranks, inside=(), preload=True, env=None):
    """{"rank": [calls of each rank], "seal": [calls of each instr seal]}. A call is a line, which
    names the files of its descriptors, and ends in the time at which it was made."""
    shutil.rmtree(job.folder / "instr-results", ignore_errors=True)
    library = job.installation.preload if preload is True else preload or ""
    script = f'exec strace -f -qq -y -ttt -e trace=execve,{selected} -o "calls.$$" "$@"'
    job.mpirun("sh", "-c", script, "sh", *inside, "env", f"LD_PRELOAD={library}", *program,
               ranks=ranks, preload=False, env=env, options=["--bind-to", "none"])
    found = {"rank": [], "seal": []}
    for path in job.folder.glob("calls.*"):
        calls, sealer = {"rank": [], "seal": []}, None
        for process, time, call in re.findall(r"(?m)^(\d+) +([\d.]+) (\w+\(.*)",
                                              path.read_text(errors="replace")):
            if call.startswith("execve"):
                sealer = process if '"seal"' in call else sealer
            else:
                calls["seal" if process == sealer else "rank"].append(f"{call} {time}")
        for kind in found:
            found[kind].append(calls[kind])
        path.unlink()
    return found
