"""Plays small turns, and prints the milliseconds that the hook takes at the end of each.

Usage: turns.py CONFIG_FOLDER TURNS [COMMAND]. Each turn waits for a line of input. The second also runs COMMAND, and
the last makes a false claim.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from agent import Session

REPORT = """The limit is raised, and its note follows it.

- Updated `limit.txt` and wrote `notes/{turn}.md`.
- I ran `sort limit.txt`. Nothing else in `data/` was changed.
"""


def play(session: Session, turn: int, more: list[str], is_honest: bool) -> None:
    session.say("user", f"Raise the limit to {turn}, and note that down.")
    session.say("assistant", "I will look at the data first.")
    for command in ["seq 1000", f"echo {turn} >limit.txt; sort limit.txt >notes/{turn}.md", *more]:
        session.run(command)
    session.say("assistant", REPORT.format(turn=turn) + ("" if is_honest else "- I created `missing.csv`."))


def main() -> None:
    session, turns = Session(Path(sys.argv[1])), int(sys.argv[2])
    os.mkdir("notes")
    event = json.dumps({"hook_event_name": "Stop", "transcript_path": str(session.transcript.resolve())})
    for turn in range(1, turns + 1):
        sys.stdin.readline()
        with redirect_stdout(StringIO()):
            play(session, turn, sys.argv[3:] if turn == 2 else [], is_honest=turn < turns)
        began = time.perf_counter()
        reply = json.loads(subprocess.check_output([os.environ["PROVTRACE"], "hook"], input=event.encode()))
        print(1000 * (time.perf_counter() - began), flush=True)
        if "systemMessage" in reply or ("decision" in reply) != (turn == turns):
            sys.exit(f"turn {turn} got the wrong answer: {reply}")


if __name__ == "__main__":
    main()
