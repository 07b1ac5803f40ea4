"""Drives Claude Code as an editor does. Each argument is a prompt, or after "$ " what the user does meanwhile."""

import json
import subprocess
import sys
import time

client, *steps = sys.argv[1:]
options = [
    "-p",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
    "--allowedTools",
    "Bash",
]
with subprocess.Popen([client, *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
    assert session.stdin and session.stdout
    for step in steps:
        if step.startswith("$ "):
            time.sleep(1)
            subprocess.run(step[2:], shell=True, stdout=sys.stderr, check=False)
            time.sleep(1)
            continue
        print(
            json.dumps({"type": "user", "message": {"role": "user", "content": step}}), file=session.stdin, flush=True
        )
        for line in session.stdout:
            print(line, end="")
            if json.loads(line)["type"] == "result":
                break
