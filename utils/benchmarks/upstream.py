"""Runs one of KernelBench's scripts, unchanged. They need pydra-config and tabulate."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# Only generation and Modal need these. As files, they reach the script's own children too.
_UNUSED = ("dotenv", "openai", "litellm", "modal", "datasets")
_STAND_IN = "from unittest import mock\n\ndef __getattr__(name):\n    return mock.MagicMock()\n"


def run_script(
    checkout: Path, name: str, log: Path | None = None, limit: float | None = None, **arguments: Any
) -> bool:
    """Returns whether it has ended within `limit` seconds."""
    with tempfile.TemporaryDirectory() as folder:
        for module in _UNUSED:
            Path(folder, f"{module}.py").write_text(_STAND_IN)
        paths = [folder, str(checkout / "src"), os.environ.get("PYTHONPATH", "")]
        command = [sys.executable, "-u", str(checkout / "scripts" / name)]
        log = log or Path(folder, "log")
        with log.open("w") as output:
            script = subprocess.Popen(
                command + [f"{key}={value}" for key, value in arguments.items()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            if script.wait(limit):
                raise RuntimeError(f"{name} failed: {log.read_text(errors='replace')[-2000:]}")
        except subprocess.TimeoutExpired:
            return False
        finally:
            if script.poll() is None:
                os.killpg(script.pid, signal.SIGKILL)
                script.wait()
    return True
