"""Evaluations through one `kassay pool`, which keeps torch imported."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import queue
import subprocess
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from kassay.commands import KassayError, PathLike, assignments, executable, flags
from kassay.given import Source, SourceFiles, anchored
from kassay.results import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Options(TypedDict, total=False):
    """As on the command line."""

    deadline: float
    timeout: float
    set: Mapping[str, object]
    entry: str
    policy: Literal["kernelbench", "strict", "lint"]
    allow: list[str]
    forbid: list[str]
    checks: list[str]
    targets: list[str]
    protocol: Literal["hardened", "kernelbench"]
    precision: Literal["declared", "fp32", "fp16", "bf16"]
    mode: Literal["train", "eval"]
    baseline: Literal["eager", "tf32", "compile"]
    cases: str
    trials: int
    tolerance: float
    seed: int
    timing: bool
    counters: bool


@dataclass
class _Job:
    future: Future[Result]
    #: The submission and the problem.
    roles: dict[str, str | Source]
    options: dict[str, Any]
    files: SourceFiles = field(default_factory=SourceFiles)

    def request(self) -> dict[str, Any]:
        return self.options | {role: self.files.path(it, role) for role, it in self.roles.items()}

    def finish(self, reply: dict[str, Any]) -> None:
        self.files.remove()
        reply = self.files.rename(reply)
        if "error" in reply:
            self.future.set_exception(KassayError(reply["error"]))
        else:
            raw = reply["result"] | {"kernelbench": reply["kernelbench"]}
            self.future.set_result(Result.from_json(raw))


def _read(line: bytes) -> dict[str, Any]:
    said: dict[str, Any] = json.loads(line)
    for text in said.get("warnings", ()):
        # Under `-W error`, raising here would lose the reply.
        with contextlib.suppress(Warning):
            warnings.warn(f"kassay: {text}", stacklevel=2)
    return said


class Pool:
    """Its methods may be called from several threads. `options` are the defaults for each call.

    A device that is not there is an error: only "cpu" runs on the CPU.
    """

    def __init__(
        self,
        device: str = "cuda",
        *,
        jobs: int | None = None,
        ray: str | None = None,
        arguments: Sequence[str] = (),
        **options: Unpack[Options],
    ) -> None:
        if not device:
            raise KassayError("device is cuda, cuda:N, a list of those, all or cpu")
        self._defaults = options
        self._owner = os.getpid()
        # Not a pipe, which would have to be drained.
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        command = [executable(), "pool", *flags(device=device, ray=ray), *arguments]
        self._process = subprocess.Popen(
            command + ([f"-j{jobs}"] if jobs else []),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        if not (greeting := self._output.readline()):
            why = self._why_ended()
            self._release()
            raise KassayError(why)
        #: How many evaluations it makes at a time. Others wait their turn.
        self.lanes: int = _read(greeting)["lanes"]
        self._free = threading.Semaphore(self.lanes)
        self._waiting: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._running: dict[int, _Job] = {}
        self._lock = threading.Lock()
        self._is_closed = False
        self._failure: str | None = None
        self._threads = [self._start(self._send), self._start(self._receive)]

    @staticmethod
    def _start(work: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def _why_ended(self) -> str:
        status = self._process.wait()
        self._errors.seek(0)
        said = self._errors.read()[-2000:].decode(errors="replace").strip()
        return said or f"kassay ended with status {status}"

    def _release(self) -> None:
        for stream in self._input, self._output, self._errors:
            with contextlib.suppress(OSError):
                stream.close()

    def _send(self) -> None:
        for number in itertools.count():
            if (job := self._waiting.get()) is None:
                break
            self._free.acquire()
            if not job.future.set_running_or_notify_cancel():
                self._free.release()
                continue
            try:
                line = json.dumps(job.request() | {"id": number}, allow_nan=False)
                with self._lock:
                    if self._failure:
                        raise KassayError(self._failure)
                    self._running[number] = job
            except (KassayError, OSError, TypeError, ValueError) as error:
                self._free.release()
                job.finish({"error": str(error)})
                continue
            # If it has gone, the other thread says so.
            with contextlib.suppress(OSError):
                self._input.write(line.encode() + b"\n")
                self._input.flush()
        # Closing its input would not do, since a fork of this process holds that open.
        for _ in range(self.lanes):
            self._free.acquire()
        self._process.terminate()

    def _receive(self) -> None:
        for line in self._output:
            if not line.endswith(b"\n"):
                break
            reply = _read(line)
            with self._lock:
                job = self._running.pop(reply["id"], None)
            if job is None:
                # It could not read a request, so nobody knows which is lost.
                self._failure = reply["error"]
                self._process.terminate()
                break
            self._free.release()
            job.finish(reply)
        why = self._why_ended()
        with self._lock:
            self._failure = self._failure or why
            lost, self._running = self._running, {}
        for job in lost.values():
            self._free.release()
            job.finish({"error": self._failure})

    def submit(
        self, submission: PathLike | Source, problem: PathLike | Source, **options: Unpack[Options]
    ) -> Future[Result]:
        """Returns at once. A `deadline` counts from when the evaluation begins."""
        if os.getpid() != self._owner:
            raise KassayError("a pool does not work in a fork of its process; open another there")
        merged: dict[str, Any] = {**self._defaults, **options}
        chosen = {name: value for name, value in merged.items() if value is not None}
        if "set" in chosen:
            chosen["set"] = assignments(chosen["set"])
        job = _Job(
            Future(), {"submission": anchored(submission), "problem": anchored(problem)}, chosen
        )
        with self._lock:
            if self._is_closed:
                raise KassayError("the pool is closed")
            self._waiting.put(job)
        return job.future

    def evaluate(
        self, submission: PathLike | Source, problem: PathLike | Source, **options: Unpack[Options]
    ) -> Result:
        return self.submit(submission, problem, **options).result()

    def map(
        self,
        submissions: Iterable[PathLike | Source],
        problem: PathLike | Source,
        **options: Unpack[Options],
    ) -> list[Result]:
        """The samples for one problem, side by side."""
        if isinstance(submissions, str):
            raise KassayError("map takes a list of submissions, and evaluate takes one")
        futures = [self.submit(each, problem, **options) for each in submissions]
        return [future.result() for future in futures]

    @property
    def is_alive(self) -> bool:
        return not self._is_closed and self._process.poll() is None

    def close(self, wait: bool = True) -> None:
        """Without `wait`, what is not yet judged fails."""
        if os.getpid() != self._owner:
            return
        with self._lock:
            self._is_closed = True
            self._waiting.put(None)
        if not wait:
            self._process.terminate()
        for thread in self._threads:
            thread.join()
        self._release()

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self.close(wait=kind is None)


_shared: dict[tuple[object, ...], Pool] = {}
_sharing = threading.Lock()


def shared_pool(device: str, *arguments: str) -> Pool:
    """One that lasts as long as this process, and ends when its input does."""
    key = (os.getpid(), os.environ.get("CUDA_VISIBLE_DEVICES"), device, *arguments)
    with _sharing:
        if key not in _shared or not _shared[key].is_alive:
            _shared[key] = Pool(device, arguments=arguments)
        return _shared[key]


def evaluate(
    submission: PathLike | Source,
    problem: PathLike | Source,
    *,
    device: str = "cuda",
    **options: Unpack[Options],
) -> Result:
    """Judges one submission. Later calls on that device find torch imported."""
    return shared_pool(device).evaluate(submission, problem, **options)
