"""Derives access words, programs and exit statuses from a log of `strace -f -y -xx -s 0`."""

import os
import re
import signal
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

FORKS = ("clone", "clone3", "fork", "vfork")
# For each call, which of its descriptors is read and which is written.
READS = dict.fromkeys(["read", "pread64", "readv", "preadv", "preadv2", "copy_file_range", "splice"], 0)
READS["sendfile"] = 1
WRITES = dict.fromkeys(["write", "pwrite64", "writev", "pwritev", "pwritev2", "ftruncate", "fallocate", "sendfile"], 0)
WRITES |= {"copy_file_range": 1, "splice": 1}
METADATA = re.compile(r"[fl]?(chmod|chown|utime|setxattr|removexattr)")
HEX = r"((?:\\x[0-9a-f]{2})*)"
DESCRIPTOR = re.compile(rf"(?:\d+|AT_FDCWD)<{HEX}[^>]*>")
NAME = re.compile(rf'(?:<{HEX}>, )?"{HEX}"(?!\.)')
CALL = re.compile(r"(\w+)\((.*)\) += (\d.*)")


def decode(text: str) -> str:
    return os.fsdecode(bytes.fromhex(text.replace("\\x", ""))).removesuffix(" (deleted)")


def whole_lines(log: Path) -> Iterator[tuple[int, str]]:
    """Joins interrupted calls. A fork stands where it began, ahead of its child; others where they ended."""
    lines: list[tuple[int, str]] = []
    begun: dict[int, int] = {}
    for line in log.read_text().splitlines():
        number, text = line.split(maxsplit=1)
        pid = int(number)
        if text.startswith("<... ") and pid in begun:
            place = begun.pop(pid)
            text = lines[place][1].removesuffix(" <unfinished ...>") + text.partition(" resumed>")[2]
            if text.startswith(FORKS):
                lines[place] = (pid, text)
                continue
        elif text.endswith("<unfinished ...>"):
            begun[pid] = len(lines)
        lines.append((pid, text))
    return iter(lines)


@dataclass
class Content:
    names: set[str]
    written: bool = False


@dataclass
class Process:
    pid: int
    cwd: str
    programs: list[str] = field(default_factory=list)
    status: str = "running"


class Model:
    """What the log says was done. `existing` holds the files known to be there at the start."""

    def __init__(self, log: Path, cwd: str, existing: set[str]) -> None:
        self.access: dict[str, set[str]] = defaultdict(set)
        self.contents = {path: Content({path}) for path in existing}
        self.processes: list[Process] = []
        self.workspace = cwd
        self.outside_maybe_created: set[str] = set()
        self.unnamed: set[str] = set()
        self.gave_bytes: set[str] = set()
        tasks: dict[int, Process] = {}
        for pid, text in whole_lines(log):
            if not tasks:
                tasks[pid] = Process(pid, cwd)
                self.processes.append(tasks[pid])
            process = tasks[pid]
            if ended := re.match(r"\+\+\+ (exited with|killed by) (\w+)", text):
                if pid == process.pid:
                    how = ended[2]
                    process.status = f"exit {how}" if how.isdigit() else f"signal {signal.Signals[how].value}"
            elif call := CALL.fullmatch(text):
                name, arguments, result = call.groups()
                if name not in FORKS:
                    self.apply(process, name, arguments, result)
                    continue
                child = int(result.split()[0])
                tasks[child] = process
                if "CLONE_THREAD" not in arguments:
                    tasks[child] = Process(child, process.cwd)
                    self.processes.append(tasks[child])

    def content(self, path: str) -> Content:
        return self.contents.setdefault(path, Content({path}))

    def write(self, path: str) -> None:
        self.content(path).written = True
        for name in self.content(path).names:
            self.access[name].add("wrote")

    def unname(self, path: str) -> Content:
        content = self.contents.pop(path, Content(set()))
        content.names.discard(path)
        return content

    def name(self, path: str, content: Content, word: str) -> None:
        self.unname(path)
        self.contents[path] = content
        content.names.add(path)
        self.access[path] |= {word, "wrote"} if content.written else {word}

    def rename(self, old: str, new: str, exchange: bool) -> None:
        pairs = [(old, new), (new, old)] if exchange else [(old, new)]
        pairs += [(path, b + path[len(a) :]) for a, b in pairs for path in self.contents if path.startswith(a + "/")]
        for source, target, content in [(a, b, self.unname(a)) for a, b in pairs]:
            self.access[source].add("renamed_from")
            self.name(target, content, "renamed_to")

    def open(self, path: str, arguments: str) -> None:
        self.access[path].add("opened")
        if "O_TMPFILE" in arguments:
            self.unnamed.add(path)
        if "O_CREAT" in arguments and ("O_EXCL" in arguments or path not in self.contents):
            if "O_EXCL" in arguments or path.startswith(self.workspace + "/"):
                self.name(path, Content(set()), "created")
            else:
                self.outside_maybe_created.add(path)
        elif "O_TRUNC" in arguments:
            self.write(path)

    def apply(self, process: Process, call: str, arguments: str, result: str) -> None:
        descriptors = [decode(path) for path in DESCRIPTOR.findall(arguments)]

        def named(index: int = 0) -> str:
            base, text = NAME.findall(arguments)[index]
            folder, last = os.path.split(os.path.join(decode(base) or process.cwd, decode(text)).rstrip("/"))
            return os.path.normpath(os.path.join(os.path.realpath(folder), last))

        if call in ("open", "openat", "openat2", "creat"):
            if "O_PATH" not in arguments and (opened := DESCRIPTOR.match(result)):
                self.open(decode(opened[1]), "O_CREAT|O_TRUNC" if call == "creat" else arguments)
        elif call in READS or call in WRITES:
            if call in READS:
                self.access[descriptors[READS[call]]].add("read")
                if result != "0":
                    self.gave_bytes.add(descriptors[READS[call]])
            if call in WRITES and (result != "0" or call in ("ftruncate", "fallocate")):
                self.write(descriptors[WRITES[call]])
        elif call == "mmap" and descriptors:
            self.access[descriptors[0]].add("read")
            if "MAP_SHARED" in arguments and "PROT_WRITE" in arguments:
                self.write(descriptors[0])
        elif call.startswith("getdents"):
            self.access[descriptors[0]].add("listed")
        elif call == "truncate":
            self.write(os.path.realpath(named()))
        elif call in ("chdir", "fchdir"):
            process.cwd = descriptors[0] if descriptors else os.path.realpath(named())
        elif call in ("mkdir", "mkdirat", "mknod", "mknodat", "symlink", "symlinkat"):
            self.name(named(-1), Content(set()), "created")
        elif call in ("link", "linkat"):
            self.name(named(1), self.content(named()), "created")
        elif call in ("unlink", "unlinkat", "rmdir"):
            self.unname(named())
            self.access[named()].add("deleted")
        elif call.startswith("rename"):
            self.rename(named(), named(1), "RENAME_EXCHANGE" in arguments)
        elif call.startswith("execve"):
            self.execute(process, os.path.realpath(named()))
        elif METADATA.match(call):
            by_name = NAME.search(arguments) and not re.fullmatch(r"f\w+xattr", call)
            path = named() if by_name else descriptors[0]
            follows = not call.startswith("l") and "NOFOLLOW" not in arguments
            self.access[os.path.realpath(path) if follows else path].add("metadata")

    def execute(self, process: Process, path: str) -> None:
        self.access[path].add("executed")
        try:
            with open(path, "rb") as file:
                first = file.readline(256)
        except OSError:
            first = b""
        if first.startswith(b"#!"):
            self.execute(process, os.path.realpath(os.fsdecode(first[2:].split()[0])))
        else:
            process.programs.append(path)
