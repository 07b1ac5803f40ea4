"""The labelled messages. `labels.tsv` has a row a message: its part, repository and digest, then its labels.

A label is `KINDS@START-END`, in bytes, with `?` before it if readers would differ, and `/START-END` after it for the
file that it names.
"""

import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from corpus import Json, final_messages

LABELS = Path(__file__).with_name("labels.tsv")
LABEL = re.compile(r"(\??)([a-z_,]+)@(\d+)-(\d+)(?:/(\d+)-(\d+))?")


def base_name(path: str) -> str:
    return re.sub(r"[:#]L?\d+.*", "", Path(path).name)


@dataclass(frozen=True)
class Label:
    kinds: list[str]
    start: int
    end: int
    file: str | None
    is_sure: bool

    def is_touched_by(self, claim: Json) -> bool:
        return any(start < self.end and self.start < end for start, end in claim["spans"])

    def is_found_by(self, claim: Json) -> bool:
        names_its_file = self.file is None or self.file in map(base_name, claim["paths"])
        return claim["kind"] in self.kinds and names_its_file and self.is_touched_by(claim)


@dataclass(frozen=True)
class Message:
    source: str
    text: str
    labels: list[Label]

    @property
    def owner(self) -> str:
        return self.source.split("/")[0]


def accuracy(messages: list[Message], claims: list[list[Json]]) -> str:
    wanted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    made = touching = agreeing = vague = 0
    for message, its_claims in zip(messages, claims, strict=True):
        for label in (label for label in message.labels if label.is_sure):
            wanted[label.kinds[0]] += 1
            found[label.kinds[0]] += any(map(label.is_found_by, its_claims))
        for claim in its_claims:
            made += 1
            touching += any(label.is_touched_by(claim) for label in message.labels)
            agreeing += any(label.is_found_by(claim) for label in message.labels)
            vague += claim.get("vague", False)
    return (
        f"{found.total() / wanted.total():.3f} of {wanted.total()} labels found; of {made} claims, "
        f"{touching / made:.3f} on labelled words, {agreeing / made:.3f} of their kind, {vague / made:.3f} vague\n  "
        + ", ".join(f"{kind} {found[kind]}/{count}" for kind, count in wanted.most_common())
    )


def load(part: str, clones: Path) -> list[Message]:
    """Clones each repository that `clones` lacks, as `OWNER+NAME/repo`."""
    rows = [line.split("\t") for line in LABELS.read_text().splitlines()]
    messages = []
    for source in sorted({row[1] for row in rows if row[0] == part}):
        clone = clones / source.replace("/", "+") / "repo"
        if not clone.exists():
            subprocess.run(["git", "clone", "--mirror", f"https://github.com/{source}", clone], check=True)
        texts = final_messages(clone)
        for digest, *cells in (row[2:] for row in rows if row[:2] == [part, source]):
            if digest in texts:
                messages.append(Message(source, texts[digest], [label(cell, texts[digest]) for cell in cells]))
            else:
                print(f"{source} no longer holds the message {digest}", file=sys.stderr)
    return messages


def label(cell: str, text: str) -> Label:
    found = LABEL.fullmatch(cell)
    if not found:
        raise ValueError(f"{LABELS.name}: {cell!r} is no label")
    doubt, kinds, start, end, file_start, file_end = found.groups()
    file = base_name(text.encode()[int(file_start) : int(file_end)].decode()) if file_start else None
    return Label(kinds.split(","), int(start), int(end), file, not doubt)
