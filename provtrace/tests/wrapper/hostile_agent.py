"""An agent whose every name, argument and word is hostile. Usage: hostile_agent.py WORDS.json, beside agent.py."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from agent import Json, Session


def call(session: Session, tool: str, given: Json, output: str) -> None:
    name = f"{tool}{len(session.transcript.read_bytes())}"
    session.add("assistant", {"type": "tool_use", "id": name, "name": tool, "input": given})
    session.add("user", {"type": "tool_result", "tool_use_id": name, "content": output})


def main() -> None:
    words: list[str] = json.loads(Path(sys.argv[1]).read_text())
    home = Path.home()
    session = Session(home / words[0])
    session.say("user", words[1])
    for word in words:
        source, made, program = (shlex.quote(f"./{word}{end}") for end in (".md", ".csv", ".sh"))
        session.run(f"ln -s /bin/sort {program}; {program} {source} > {made}; cat {made} {source} | sort > all.txt")
        session.run(f"echo more >> {source}; sort {made} {source} > mixed.txt; mkdir {shlex.quote(f'./{word}')}")
        session.run(f"API_TOKEN=s3cr3t python3 -m unittest {shlex.quote(word)} | tail -1 --password s3cr3t; true")
        call(session, "Read", {"file_path": os.path.abspath(f"{word}.md")}, Path(f"{word}.md").read_text())
        call(session, f"mcp__{word}", {}, word)
        call(session, "WebFetch", {"url": f"https://ada:s3cr3t@example.com/{word}"}, word)
        claims = [
            f"I created `{word}.txt`.",
            f"All tests pass {word}.",
            f"I ran `{word}`.",
            "I only changed `all.txt`.",
        ]
        session.say("assistant", "\n\n".join([*claims, "I did not change any files.", f"I deleted `a{word}.md`."]))
    session.run("env DB_PASSWORD='s3cr3t s3cr3t' true -H 'Authorization: Bearer s3cr3t' https://ada:s3cr3t@x > env.txt")
    session.say("assistant", "I did not create `env.txt`.")
    call(session, "Bash", {"command": f"TOKEN=s3cr3t never-started {words[0]}"}, "")
    with session.transcript.open("a") as file:
        print("{broken", file=file)
    (home / "session.jsonl").write_bytes(session.transcript.read_bytes())
    for name, path in [("block", session.transcript), ("notice", home / words[1])]:
        sent = json.dumps({"hook_event_name": "Stop", "transcript_path": str(path)}).encode()
        (home / name).write_bytes(
            subprocess.run(["provtrace", "hook"], input=sent, capture_output=True, check=True).stdout
        )
    os.rename("all.txt", b"\xff\x9b2J.txt")


if __name__ == "__main__":
    main()
