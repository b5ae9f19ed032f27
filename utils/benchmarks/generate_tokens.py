"""Holds the tokens that `generate` counts against those that llama.cpp's server counts itself.

It starts `llama-server` on a local port, with no cache of prompts, which its totals leave out.
"""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from corpus import KASSAY

_TOTALS = {
    "input_tokens": "llamacpp:prompt_tokens_total",
    "output_tokens": "llamacpp:tokens_predicted_total",
}


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _metrics(server: subprocess.Popen[bytes], address: str) -> dict[str, float]:
    """Waits until the model is loaded."""
    while server.poll() is None:
        try:
            with urllib.request.urlopen(f"{address}/metrics") as answer:
                lines = answer.read().decode().splitlines()
            return {line.split()[0]: float(line.split()[1]) for line in lines if line[0] != "#"}
        except OSError:
            time.sleep(0.5)
    raise SystemExit("llama-server has ended")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a GGUF file")
    parser.add_argument("problems", type=Path)
    parser.add_argument("--server", default="llama-server")
    options, others = parser.parse_known_args()

    port = _free_port()
    address = f"http://127.0.0.1:{port}"
    serving = [options.server, "-m", options.model, "--port", str(port), "--metrics"]
    serving += ["--no-cache-prompt", "-c", "8192", "-np", "1", "--log-disable"]
    with subprocess.Popen(serving) as server, tempfile.TemporaryDirectory() as run:
        try:
            _metrics(server, address)
            command = [KASSAY, "generate", run, f"--problems={options.problems}", "--format=json"]
            command += [f"--model={options.model.stem}", f"--api-base={address}/v1", *others]
            done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
            theirs = _metrics(server, address)
        finally:
            server.terminate()
    report = json.loads(done.stdout)
    print(f"{report['attempts']} attempts: {report['verdicts']}")
    for ours, name in _TOTALS.items():
        print(f"{ours}: {report['total'][ours]}, and the server has {theirs[name]:.0f}")
    sys.exit(any(report["total"][ours] != theirs[name] for ours, name in _TOTALS.items()))


if __name__ == "__main__":
    main()
