"""Stands in for an enabled client: runs the session-start hook of its settings, then each argument as a command."""

import json
import subprocess
import sys
from pathlib import Path

settings = json.loads((Path.home() / ".claude/settings.json").read_text())
hook = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
for command in ["start", *sys.argv[1:]]:
    if command == "start":
        event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(Path.cwd())})
        subprocess.run(hook, shell=True, input=event, text=True, check=True)
    else:
        subprocess.run(command, shell=True, check=True)
