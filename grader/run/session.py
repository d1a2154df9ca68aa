"""A notebook's run, seen from the judge. A crash or a hang costs only the step that caused it."""

import contextlib
import json
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from grader.check.call import Outcome
from grader.findings import Finding, Kind
from grader.limits import Limits, Sandbox
from grader.run import channel, packing, replies, scratch, warm
from grader.run.kernel import Kernel
from grader.run.launch import Child, Order, launcher
from grader.run.watch import Step, Watch

MAX_OUTPUT = 10 * 2**20  # characters kept from a whole notebook
MODULE_HEAD = 20_000  # bytes at the start of a module, in which its imports are looked for
START_UP = 60.0  # seconds for a runner to start
QUICK = 0.005  # seconds, in which a step cannot have filled the disk
BUSY = 1.25  # the machine is busy if a step takes this many times the time charged to it
DEATHS = {
    Kind.TIME_LIMIT: "ran past the time limit",
    Kind.MEMORY_LIMIT: "used more than {0.memory_mb} MB of memory",
    Kind.DISK_LIMIT: "wrote more than {0.disk_mb} MB or {0.files:,} files",
    Kind.PROCESS_LIMIT: "started more than {0.processes} processes and threads",
    Kind.CRASH: "ended its process",
}


class Died(Exception):
    """The process is gone. The message says why, in the judge's own words."""


class OutOfTime(Exception):
    """The notebook as a whole has run too long."""


class Session(contextlib.ExitStack):
    """With a `kernel`, the cells run in it, and otherwise in the fast runner."""

    def __init__(
        self,
        sandbox: Sandbox,
        limits: Limits,
        files: scratch.Files,
        assignment: str = "assignment",
        kernel: Kernel | None = None,
    ) -> None:
        super().__init__()
        self.launcher, self.sandbox, self.limits = launcher(sandbox.confined), sandbox, limits
        self.files, self.assignment, self.kernel = files, assignment, kernel
        self.libraries = warm.FEWEST
        self.process: tuple[Child, Watch, Path] | None = None
        self.history: list[tuple[str, bool] | None] = []  # the cells to run again in a new process
        self.obstacles: dict[Kind, Finding] = {}  # the first of each kind
        self.timeouts = 0
        self.crowded_out = False  # it reached a time limit while the machine was busy
        self.spent, self.room = 0.0, MAX_OUTPUT

    def expect(self, cells: Iterable[str], demos: bool = False) -> None:
        """Give the cells before the first runs, so that what they import is loaded already."""
        modules = (data for name, data in self.files.items() if name.endswith(".py"))
        code = [*cells, *(data[:MODULE_HEAD].decode(errors="replace") for data in modules)]
        found = warm.wanted(code, demos)
        self.libraries = warm.for_real_kernel(found) if self.kernel else found

    def cell(self, source: str, given: bool) -> replies.CellRun:
        try:
            self._revive()
            run = replies.cell(
                self._ask(self.limits.cell_seconds, "cell", source, given), self.room
            )
        except Died as death:
            return replies.CellRun([], "Stopped", f"The cell {death}.")
        self.history.append((source, given))
        self.room -= run.size
        return run

    def call(self, name: str, inputs: list[list[Any]]) -> list[Outcome]:
        try:
            self._revive()
            seconds = self.limits.call_seconds
            request = channel.call_request(seconds, name, inputs)
            outcomes = replies.calls(self._exchange(request, seconds))
        except Died as death:
            outcomes = [{"error": f"Stopped: the call {death}."}]
        # Every case gets an outcome, so that none can be passed by keeping silent.
        return (outcomes + [{"error": "It was not run."}] * len(inputs))[: len(inputs)]

    def draw(self, source: str, seed: int) -> dict[str, Any]:
        """Run a case's generator. A ValueError says why it gave no inputs."""
        try:
            self._revive()
            reply = self._ask(self.limits.cell_seconds, "draw", source, seed)
        except (Died, OutOfTime):
            reply = {"error": "it was stopped"}
        if "error" in reply:
            raise ValueError(f"a generator failed: {reply['error']}")
        return dict(packing.unpacked(reply["inputs"]))

    def rewind(self, cells: int) -> None:
        """Go on in a new process, in which only the first so many cells have run."""
        self._end_process()
        del self.history[cells:]

    def files_left(self) -> scratch.Files:
        """End the run, and return what is in the working folder."""
        if self.process is None:
            return self.files
        _, watch, work = self.process
        watch.stop()
        return self.files if watch.disk_breach() else scratch.read_back(work)

    def _revive(self) -> None:
        while self.process is None:
            self.process = self.enter_context(self._start())
            try:
                problem = self._ask(START_UP, "begin", self.kernel, self.launcher.support)
            except Died as death:
                problem = f"the runner {death} as it started"
            if problem:  # which is none of the notebook's doing
                raise OSError(str(problem)[:500])
            self.process[1].runner_is_ready()
            for place, cell in enumerate(self.history):
                try:
                    if cell:
                        self._ask(self.limits.cell_seconds, "cell", *cell)
                except Died:
                    self.history[place] = None
                    break

    @contextlib.contextmanager
    def _start(self) -> Iterator[tuple[Child, Watch, Path]]:
        folder = Path(tempfile.mkdtemp(dir=self.launcher.area)).resolve()
        try:
            work = scratch.lay_out(folder, self.sandbox, self.assignment, self.files)
            readable = self.kernel.readable if self.kernel else ()
            order = Order(folder, work, self.sandbox, self.limits, readable, self.libraries)
            self.launcher.preload(self.libraries)
            with self.launcher.start(order) as child:
                watch = Watch(child, folder, self.limits, self.files)
                try:
                    yield child, watch, work
                finally:
                    watch.stop()
                    with contextlib.suppress(OSError):
                        child.writer.close()
        finally:
            with contextlib.suppress(RecursionError):  # the launcher clears what is left
                shutil.rmtree(folder, ignore_errors=True)

    def _end_process(self) -> None:
        self.process = None
        self.close()

    def _ask(self, seconds: float, kind: str, *details: Any) -> Any:
        return self._exchange(channel.request(seconds, kind, *details), seconds, kind != "begin")

    def _exchange(self, request: bytes, seconds: float, is_charged: bool = True) -> Any:
        assert self.process is not None
        child, watch, _ = self.process
        if self.spent > self.limits.notebook_seconds:
            raise OutOfTime
        step = watch.step = Step(seconds, time.monotonic())
        try:
            channel.send(child.writer, request)
            reply = json.loads(channel.receive(child.reader))
            # Look now, or a later step would get the blame.
            if time.monotonic() > step.started + QUICK and (reason := watch.disk_breach()):
                watch.stop(reason)
                raise EOFError
        except (EOFError, OSError, ValueError, RecursionError):
            self._end_process()
            reason = watch.killed_for or (Kind.TIME_LIMIT if step.interrupted else Kind.CRASH)
            watch.obstacles.add(reason)
            raise Died(DEATHS[reason].format(self.limits)) from None
        finally:
            watch.step = None
            if is_charged:
                self._account_for(step, watch)
        for obstacle in replies.obstacles(reply):
            self.obstacles.setdefault(obstacle.kind, obstacle)
        return reply

    def _account_for(self, step: Step, watch: Watch) -> None:
        self.spent += step.used
        if step.interrupted:
            self.timeouts += 1
            watch.obstacles.add(Kind.TIME_LIMIT)
            self.crowded_out |= time.monotonic() - step.started > BUSY * step.used
        for kind in sorted(watch.obstacles, key=lambda kind: kind.name):
            self.obstacles.setdefault(kind, kind.of(detail=""))
