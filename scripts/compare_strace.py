#!/usr/bin/env python3
"""Observes one execution with provtrace and strace, and fails on any difference that no named rule explains."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from strace_log import Model

STRACE = ["strace", "-f", "-y", "-xx", "-s", "0", "--seccomp-bpf", "-e", "trace=%file,%desc,%process", "-o"]
GIT = "export GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.com}\n"
# Each load is a shell script that prepares a folder, and one that is observed there.
LOADS = {
    "cargo": (
        """cargo init -q --vcs none --name tiny; echo 'itoa = "1"' >> Cargo.toml; cargo fetch -q""",
        "cargo build -q --offline --target-dir target",
    ),
    "git": (
        GIT
        + """git init -q -b main origin; cd origin; mkdir src
        commit() { echo $1 >> $2; git add .; git commit -qm $1; }
        for n in 1 2 3; do commit base$n src/$n; done
        git checkout -qb topic; commit one src/1; git mv src/2 moved; commit two new
        git checkout -q main; commit three src/3""",
        GIT + "git clone -q origin copy && cd copy && git checkout -q topic && git rebase -q main",
    ),
    "npm": (
        "echo {} > package.json",
        "npm install --silent --no-audit --no-fund --cache .cache ms semver picocolors",
    ),
    "pytest": (
        """python3 -m venv --without-pip venv; python3 -m pip -q --python venv/bin/python install --no-compile pytest
        echo 'def test_write(tmp_path): assert (tmp_path / "a").write_text("a") == 1' > test_a.py""",
        "venv/bin/pytest -q test_a.py",
    ),
}


def listing(folder: Path) -> dict[str, str]:
    """A digest of each file, link and folder."""
    found = {}
    for path in folder.rglob("*"):
        if path.is_symlink():
            found[str(path)] = "link " + os.readlink(path)
        else:
            found[str(path)] = hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else "folder"
    return found


class Observation:
    """One execution, as the record, the log and two listings of the folder tell it."""

    def __init__(self, binary: str, folder: Path, command: list[str]) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            record, self.log = f"{scratch}/record", Path(scratch).resolve() / "log"
            self.before = listing(folder)
            run = [binary, "run", "-o", record, "--", *STRACE, str(self.log), *command]
            self.run = subprocess.run(run, cwd=folder, input=b"", capture_output=True)
            if not self.log.exists():
                sys.exit(f"could not observe {command[0]}: {self.run.stderr.decode(errors='replace')}")
            self.after = listing(folder)
            self.model = Model(self.log, str(folder), set(self.before))
            self.files: Any = json.loads(subprocess.check_output([binary, "files", record, "--all", "--format=json"]))
            self.ps: Any = json.loads(subprocess.check_output([binary, "ps", record, "--format=json"]))

    def access_differences(self) -> set[tuple[str, str, str]]:
        """Each (witness, word, path) that only one witness has."""
        recorded = {(word, row["path"]) for row in self.files["files"] for word in row["access"]}
        logged = {(word, path) for path, words in self.model.access.items() for word in words if path[:1] == "/"}
        return {("provtrace", *pair) for pair in recorded - logged} | {("strace", *pair) for pair in logged - recorded}

    def is_strace_status(self, path: str) -> bool:
        return path == f"/proc/{self.ps['processes'][0]['pid']}/status"

    def process_faults(self) -> list[str]:
        strace = os.path.realpath(shutil.which("strace") or "")
        rows = defaultdict(list)
        for row in self.ps["processes"]:
            if row["exe"] != strace:
                rows[row["pid"]].append(row)
        faults = []
        for process in self.model.processes:
            own = rows.pop(process.pid, [])
            if not own:
                faults.append(f"no row for {process}")
                continue
            programs, last = [row["exe"] for row in own], own[-1]
            status = f"signal {last['signal']}" if last["signal"] else f"exit {last['exit_code']}"
            # A fork may have a row for its parent's program, ahead of those that it runs itself.
            if (process.programs not in (programs, programs[1:])) or status != process.status:
                faults.append(f"{process} is recorded as {programs}, {status}")
        return faults + [f"only provtrace has process {pid}: {own[0]['exe']}" for pid, own in rows.items()]

    def change_faults(self, folder: Path, explained: Counter[str]) -> list[str]:
        rows = {row["path"]: row for row in self.files["files"]}
        faults = [f"changed_outside: {path}" for path, row in rows.items() if row["changed_outside"]]
        for path in sorted({*self.before, *self.after, *(path for path in rows if path.startswith(f"{folder}/"))}):
            old, new = self.before.get(path), self.after.get(path)
            expected = "same" if old == new else "created" if old is None else "removed" if new is None else "edited"
            change = rows.get(path, {}).get("change", "none")
            if expected == ("same" if change == "none" else change):
                continue
            if change == "none" and {old, new} == {"folder", None} and path in rows and rows[path]["folder"]:
                explained["a folder has access words but no change"] += 1
            else:
                faults.append(f"change is {change}, the listings say {expected}: {path}")
        return faults


def explain(seen: Observation, own: set[tuple[str, str, str]], witness: str, word: str, path: str) -> str | None:
    """The rule that explains why only `witness` has `word` for `path`."""
    if witness == "provtrace":
        if (witness, word, path) in own or path == str(seen.log) or seen.is_strace_status(path):
            return "strace's own files"
        if word == "created" and path in seen.model.outside_maybe_created:
            return "O_CREAT outside the folder: the log cannot tell if the file was new"
    elif path in seen.model.unnamed:
        return "an O_TMPFILE file has no path"
    elif word == "read" and path not in seen.model.gave_bytes and Path(path).is_char_device():
        return "a read of a device that gave no bytes"
    return None


def compare(binary: str, name: str, folder: Path, command: list[str], must_succeed: bool) -> bool:
    with tempfile.TemporaryDirectory() as empty:
        own = Observation(binary, Path(empty).resolve(), ["true"]).access_differences()
    seen = Observation(binary, folder, command)
    explained: Counter[str] = Counter()
    faults = (
        [f"gap: {gap}" for gap in seen.files["gaps"]] + seen.process_faults() + seen.change_faults(folder, explained)
    )
    if not seen.files["complete"]:
        faults.append("the record is incomplete")
    if must_succeed and seen.run.returncode:
        faults.append(f"the load failed: {seen.run.stderr.decode(errors='replace')}")
    for witness, word, path in sorted(seen.access_differences()):
        if rule := explain(seen, own, witness, word, path):
            explained[rule] += 1
        else:
            faults.append(f"only {witness} has {word}: {path!r}")
    paths = {row["path"] for row in seen.files["files"]} | {path for path in seen.model.access if path[:1] == "/"}
    print(f"{name}: {len(paths)} paths, {len(seen.model.processes)} processes, {len(faults)} unexplained")
    for rule, count in explained.most_common():
        print(f"  {count:5} {rule}")
    for fault in faults:
        print(f"  FAULT {fault}")
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default=str(Path(__file__).parent.parent / "target/debug/provtrace"))
    parser.add_argument("--load", action="append", choices=LOADS, help="run only this load; may be repeated")
    parser.add_argument("command", nargs="*", help="after --, a command to compare in the current folder")
    options = parser.parse_args()
    for program in (options.bin, "strace"):
        if not shutil.which(program):
            parser.error(f"cannot find {program}")
    binary = os.path.abspath(shutil.which(options.bin) or "")
    if options.command:
        return int(not compare(binary, options.command[0], Path.cwd(), options.command, must_succeed=False))
    agreed = True
    for name in options.load or LOADS:
        prepare, work = LOADS[name]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            subprocess.run(["bash", "-ec", prepare], cwd=folder, check=True)
            agreed &= compare(binary, name, folder, ["bash", "-ec", work], must_succeed=True)
    return int(not agreed)


if __name__ == "__main__":
    sys.exit(main())
