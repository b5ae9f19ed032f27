"""Stands in for `kassay pool`, and has a Ray cluster do the work.

Each request is a task, so Ray places it, and tries it again if its worker or its node is lost. A
worker keeps a pool of its own between tasks. Files travel with the task.
"""

import logging
import os
import sys
from pathlib import Path
from typing import Any

from kassay import adapter
from kassay.commands import KassayError
from kassay.given import Source
from kassay.pool import shared_pool

_RETRIES = 3
_AT_ONCE = 3


def judge(
    device: str, arguments: list[str], files: list[Source | str], options: dict[str, Any]
) -> dict[str, Any]:
    """In a worker. Its failures come back as text, and are not tried again."""
    try:
        return {"result": shared_pool(device, *arguments).evaluate(*files, **options).raw}
    except KassayError as error:
        return {"error": str(error)}


class _Cluster:
    def __init__(self, settings: dict[str, Any]) -> None:
        try:
            import ray
        except ImportError:
            raise KassayError(f"--ray takes Ray: {sys.executable} -m pip install ray") from None
        package = str(Path(__file__).parents[1])
        environment = {"env_vars": {"PYTHONPATH": package, "KASSAY": settings["executable"]}}
        try:
            ray.init(settings["address"], runtime_env=environment, logging_level=logging.ERROR)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise KassayError(f"cannot reach Ray at {settings['address']}: {error}") from None
        self._ray = ray
        self.device = settings["device"]
        self._at_once = settings["at_once"] or _AT_ONCE
        have = ray.cluster_resources()
        count = have.get("CPU", 0) if self.device == "cpu" else have.get("GPU", 0) * self._at_once
        lanes = settings["jobs"] or int(count)
        if not lanes:
            raise KassayError("the cluster has no GPU; give -j to wait for some, or --device cpu")
        self.greeting = {"device": self.device, "lanes": lanes}
        self._task = ray.remote(max_retries=_RETRIES, max_calls=0)(judge)
        self._arguments = ["-j1", *settings["arguments"]]

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        # Ray counts in ten-thousandths, and must round down for them all to fit.
        share = 1 if request["alone"] else int(1e4 / self._at_once) / 1e4
        task = self._task.options(num_gpus=0 if self.device == "cpu" else share)
        try:
            paths = request.pop("submission"), request.pop("problem")
            files: list[Source | str] = [Source(Path(paths[0]).read_bytes(), paths[0]), paths[1]]
            # An operator's declaration must be on each node already.
            if paths[1].endswith(".py") and os.path.isfile(paths[1]):
                files[1] = Source(Path(paths[1]).read_bytes(), paths[1])
            reply: dict[str, Any]
            reply = self._ray.get(task.remote(self.device, self._arguments, files, request))
        except (OSError, self._ray.exceptions.RayError) as error:
            return {"error": f"Ray could not judge it: {error}"}
        return reply


def main() -> None:
    adapter.serve(_Cluster)
