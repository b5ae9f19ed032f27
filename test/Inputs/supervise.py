"""Runs a command, and fails unless it ends with the given status and leaves no process behind."""

import argparse
import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def descendants(pid: int) -> dict[int, str]:
    """The name of each process under `pid`."""
    found = {}
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                found[child] = Path(f"/proc/{child}/comm").read_text().strip()
                found.update(descendants(child))
    return found


def eventually(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def all_reaped() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kill-on", metavar="NAME", help="kill it once it has such a descendant")
    parser.add_argument("--kill-after", metavar="SECONDS", type=float)
    parser.add_argument("status", type=int, help="as in a shell, signal N is 128 + N")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    # Orphans come to this process, so that it sees whatever outlives the command.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = subprocess.Popen(options.command)
    if options.kill_after:
        time.sleep(options.kill_after)
        child.kill()
    while options.kill_on and child.poll() is None:
        if eventually(lambda: options.kill_on in descendants(child.pid).values(), 0.1):
            child.kill()
    status = child.wait()
    status = 128 - status if status < 0 else status

    complaints = []
    if status != options.status:
        complaints.append(f"the status is {status}, not {options.status}")
    if not eventually(all_reaped, 15):
        for pid, name in descendants(os.getpid()).items():
            complaints.append(f"process {pid} ({name}) was left behind")
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    for complaint in complaints:
        print(f"supervise: {complaint}", file=sys.stderr)
    return bool(complaints)


if __name__ == "__main__":
    sys.exit(main())
