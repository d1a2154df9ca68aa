"""The student's process: runs the cells and calls that the judge sends. Nothing here is trusted."""

import json
import os
import pickle
import signal
import sys
from typing import IO, Any

from grader.check.cases import draw
from grader.run import channel, packing
from grader.run.kernel import Kernel, KernelRunner
from grader.run.shell import FastRunner


class TimeLimit(KeyboardInterrupt):
    pass


class Steps:
    """The requests that the judge can make. `begin` comes first."""

    def __init__(self, fast: FastRunner) -> None:
        self.fast = fast
        self.runner: FastRunner | KernelRunner | None = None
        self.seconds: float | None = None  # the limit of the step that is running

    def begin(self, kernel: Kernel | None, support: str) -> str:
        """Returns what went wrong, if anything."""
        try:
            self.runner = KernelRunner(kernel, support) if kernel else self.fast.started()
        except Exception as error:
            return f"the runner did not start: {type(error).__name__}: {error}"
        return ""

    def draw(self, source: str, seed: int) -> Any:
        """A case's inputs, from its generator."""
        try:
            return {"inputs": packing.packed(draw(source, seed))}
        except Exception as error:
            return {"error": f"{type(error).__name__}: {error}"}

    def take(self, seconds: float, kind: str, *request: Any) -> Any:
        if sys.platform != "win32":
            signal.signal(signal.SIGUSR1, self._interrupt)
        self.seconds = seconds
        try:
            return getattr(self.runner if kind in ("cell", "call") else self, kind)(*request)
        finally:
            self.seconds = None

    def _interrupt(self, *_: Any) -> None:
        """Stop gently, which keeps what is defined so far. The judge kills what ignores this."""
        if self.seconds and self.runner:
            reason = f"stopped after {self.seconds:g} seconds. Is there an endless loop?"
            self.runner.interrupt(TimeLimit(reason))


def serve(fast: FastRunner, reader: IO[bytes], writer: IO[bytes]) -> None:
    pid, steps = os.getpid(), Steps(fast)
    while True:
        # Pickle is safe in this direction only. Replies are JSON.
        reply = steps.take(*pickle.loads(channel.receive(reader)))
        if os.getpid() != pid:  # the cell forked, and this is the copy
            os._exit(0)
        channel.send(writer, json.dumps(reply).encode())


def silence_standard_streams() -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    os.close(null)


if __name__ == "__main__":
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    silence_standard_streams()
    serve(FastRunner(), *pipes)
