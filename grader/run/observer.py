"""What grading adds to IPython in the student's process, under the fast runner or a real kernel.

A kernel may run another Python without this package, so this file imports nothing from it.
"""

from __future__ import annotations

import errno
import os
import random
import socket
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import Any

MAX_COMMAND_OUTPUT = 100_000  # bytes
OBSTACLES_BY_TYPE = {
    MemoryError: "MEMORY_LIMIT",
    ModuleNotFoundError: "MISSING_PACKAGE",
    FileNotFoundError: "MISSING_FILE",
    socket.gaierror: "DENIED_NETWORK",
    subprocess.CalledProcessError: "FAILED_COMMAND",
    NameError: "NEEDED_SKIPPED_LINE",
}
OBSTACLES_BY_NUMBER: dict[int | None, str] = {
    **dict.fromkeys((errno.ENOSPC, errno.EFBIG), "DISK_LIMIT"),
    **dict.fromkeys((errno.EAGAIN, errno.EMFILE), "PROCESS_LIMIT"),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.ENOSYS, errno.EXDEV), "DENIED_CALL"),
    errno.ENOMEM: "MEMORY_LIMIT",
}


class Observer:
    """Knows whose code is running, and keeps the first error of each cell."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.given = False  # whether the cell that runs is the teacher's
        self.is_given: dict[str, bool] = {}  # the same for each cell, by its code's file name
        self.error: BaseException | None = None
        self._note_authors()
        self._guard_results()
        self._excuse_stderr()
        shell.showtraceback = shell.showsyntaxerror = shell.showindentationerror = self._keep_error
        shell.events.register("post_run_cell", self._after_cell)
        shell.system = self._system
        shell.user_ns.update(exit=sys.exit, quit=sys.exit)

    def begin(self, given: bool) -> None:
        self.given, self.error = given, None

    def failure(self) -> dict[str, Any]:
        """The error of the cell that has just run, if it had one."""
        error, self.error = self.error, None
        if error is None:
            return {}
        steps = traceback.walk_tb(error.__traceback__)
        cells = [step for step in steps if step[0].f_code.co_filename in self.is_given]
        frames = traceback.StackSummary.extract(iter(cells[:1] + cells[1:][-4:]))
        lines = [(frame.line or "")[:300] for frame in frames]
        described = {"error": type(error).__name__, "message": str(error)[:2000], "lines": lines}
        return {**described, **obstacle(error)}

    def _authors(self) -> set[bool]:
        """Whether each cell that has code on the stack is the teacher's."""
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        return {self.is_given[file] for file in files if file in self.is_given}

    def _note_authors(self) -> None:
        cache = self.shell.compile.cache

        def noting(*args: Any, **options: Any) -> str:
            name = cache(*args, **options)
            self.is_given[name] = self.given and False not in self._authors()
            return name

        self.shell.compile.cache = noting

    def _guard_results(self) -> None:
        """A test's result is its partial credit, so only the test's own last line may give one."""
        hook = type(self.shell.displayhook)
        show_result = hook.__call__

        def guarded(hook: Any, result: Any = None) -> None:
            if not self.given or self.is_given.get(sys._getframe(1).f_code.co_filename):
                show_result(hook, result)
            elif result is not None:
                print(repr(result))

        hook.__call__ = guarded

    def _excuse_stderr(self) -> None:
        """nbgrader fails a test that has any stderr. That is fair only if the test wrote it."""
        stream: Any = sys.stderr
        as_error, as_output = stream.write, sys.stdout.write
        stream.write = lambda text: (as_error if self._authors() == {True} else as_output)(text)
        warnings.showwarning = lambda message, category, *_, **__: print(
            f"{category.__name__}: {message}"
        )

    def _keep_error(self, *_: Any, **__: Any) -> None:
        """IPython shows every error through this, also one that `%run` goes on after."""
        self.error = self.error or sys.exc_info()[1]

    def _after_cell(self, result: Any) -> None:
        self.error = self.error or result.error_before_exec or result.error_in_exec

    def _system(self, command: str) -> None:
        """Run `!command` without the terminal that IPython's own way needs."""
        expanded = self.shell.var_expand(command, depth=1)
        done = subprocess.run(
            expanded, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        print(done.stdout[:MAX_COMMAND_OUTPUT].decode(errors="replace"), end="")
        self.shell.user_ns["_exit_code"] = done.returncode


def obstacle(error: BaseException | None) -> dict[str, str]:
    """What in an error, or in those that led to it, may be the grading machine's doing."""
    for _ in range(10):  # errors can be chained in a circle
        if error is None:
            break
        if name := _obstacle_name(error):
            detail = getattr(error, "filename", None) or getattr(error, "name", None) or error
            return {"obstacle": name, "detail": str(detail)[:200]}
        error = error.__cause__ or error.__context__
    return {}


def _obstacle_name(error: BaseException) -> str | None:
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    if codes[-1:] == [type(os.environ).__getitem__.__code__]:
        return "MISSING_VARIABLE"
    if isinstance(error, PermissionError) and error.filename:
        return "DENIED_FILE"
    by_type = (name for kind, name in OBSTACLES_BY_TYPE.items() if isinstance(error, kind))
    return next(
        by_type, OBSTACLES_BY_NUMBER.get(error.errno) if isinstance(error, OSError) else None
    )


def outcomes(call_each: Callable[..., list[Any]], *arguments: Any, **options: Any) -> list[Any]:
    """The outcomes of calls to an answer, with each exception replaced by its obstacle."""
    found = call_each(*arguments, **options)
    for outcome in found:
        outcome.update(obstacle(outcome.pop("exception", None)))
    return found


def fix_randomness() -> None:
    """Give code that sets no seed the same numbers on every run, and so the same score."""
    random.seed(0)
    try:
        import numpy.random.bit_generator
    except ImportError:
        return
    numpy.random.seed(0)
    # This is where `default_rng()` gets a seed if it is given none.
    vars(numpy.random.bit_generator)["randbits"] = random.Random(0).getrandbits
