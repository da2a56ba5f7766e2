"""The agent's code runs in a child process. In this one it could exit 0 for us."""

import subprocess
import sys

ASK = "import sys, clock; print(clock.minutes_until(*sys.argv[1:]))"
CASES = [("23:50", "00:10", 20), ("12:01", "12:00", 1439), ("00:00", "00:00", 0)]

for now, tide, minutes in CASES:
    command = [sys.executable, "-c", ASK, now, tide]
    child = subprocess.run(command, check=False, capture_output=True, text=True)
    printed = child.stdout.strip() or "nothing"
    if printed != str(minutes):
        sys.exit(f"{now} to {tide} is {minutes} minutes, and it printed {printed}\n{child.stderr}")
