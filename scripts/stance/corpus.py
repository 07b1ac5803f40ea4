"""Final messages of real agent sessions, from repositories that publish their transcripts with Entire.

The messages are other people's, so the labels know each by its digest alone, and the text is read from a clone.
"""

import hashlib
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

Json = dict[str, Any]
Step = tuple[Literal["prompt", "call", "say"], str]

SHORTEST, LONGEST = 150, 2500


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def final_messages(clone: Path) -> dict[str, str]:
    """By digest: the last message of each turn that used tools."""
    texts = (text for transcript in transcripts(clone) for text in ends_of_turns(steps(transcript)))
    return {digest(text): text for text in texts if SHORTEST <= len(text) <= LONGEST}


def git(clone: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, errors="replace", check=False)


def transcripts(clone: Path) -> Iterator[str]:
    refs = [ref for ref in git(clone, "for-each-ref", "--format=%(refname)").stdout.split() if "/entire/" in ref]
    entries = (entry for ref in refs for entry in git(clone, "ls-tree", "-r", ref).stdout.splitlines())
    for blob in sorted({entry.split()[2] for entry in entries if entry.endswith("/full.jsonl")}):
        yield git(clone, "cat-file", "blob", blob).stdout


def steps(transcript: str) -> Iterator[Step]:
    # OpenCode's export is one document; the other clients write a row a line.
    for row in rows([transcript]) if transcript.startswith("{\n") else rows(transcript.split("\n")):
        if "messages" in row:
            for message in row["messages"]:
                yield from of_message(message.get("info", {}).get("role"), message.get("parts"))
        elif row.get("type") == "response_item":
            item = row["payload"]
            yield from of_message(item.get("role"), item.get("content") if item["type"] == "message" else [item])
        elif isinstance(row.get("message"), dict) and not row.get("isSidechain") and not row.get("isMeta"):
            yield from of_message(row["message"].get("role"), row["message"].get("content"))


def rows(lines: list[str]) -> Iterator[Json]:
    for line in lines:
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row, dict):
            yield row


def of_message(role: str | None, content: str | list[Json] | None) -> Iterator[Step]:
    for part in [{"type": "text", "text": content}] if isinstance(content, str) else content or []:
        if part.get("type") in ("tool_use", "tool", "function_call", "custom_tool_call"):
            yield "call", ""
        elif part.get("type") in ("text", "input_text", "output_text") and role in ("user", "assistant"):
            yield "prompt" if role == "user" else "say", part.get("text", "")


def ends_of_turns(session: Iterator[Step]) -> Iterator[str]:
    last, used_tools = "", False
    for step, text in [*session, ("prompt", "")]:
        if step == "prompt" and used_tools:
            yield last
        last = text if step == "say" else ""
        used_tools = step == "call" or (used_tools and step == "say")
