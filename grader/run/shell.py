"""The fast runner: IPython without a kernel, which runs cells in this process."""

import ast
import contextlib
import importlib
import io
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.extensions import storemagic
from traitlets.config import Config

from grader.check import diagnosis, scored  # noqa: F401  (`Checks` needs them once confined)
from grader.check.call import Outcome, call_each
from grader.repair.code import UNPARSABLE
from grader.run.observer import Observer, fix_randomness, outcomes
from grader.run.outputs import Outputs

WARM_UP_ROUNDS = 20
WARM_UP_CELL = "def nothing():\n    pass\ndel nothing"
FRONT_END_MAGICS = ("autosave", "clear", "less", "man", "more")  # which only talk to the browser


class Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: "Shell", name: str) -> None:
        self.shell, self.name = shell, name

    def write(self, text: str) -> int:
        if text:
            self.shell.outputs.write(self.name, text)
        return len(text)

    def fileno(self) -> int:
        """The null device's, for code that hands this stream to a subprocess."""
        return 1


class Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.outputs.show(format_dict, result=True)  # type: ignore[union-attr]

    def finish_displayhook(self) -> None:
        self._is_active = False


class Publisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        self.shell.outputs.show(data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class Shell(InteractiveShell):
    outputs = Outputs()

    @classmethod
    def create(cls) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False}})
        shell = cls.instance(config=config, displayhook_class=Hook, display_pub_class=Publisher)
        storemagic.load_ipython_extension(shell)
        for name in FRONT_END_MAGICS:
            shell.register_magic_function(lambda line: None, magic_name=name)
        shell.db.keys()  # IPython makes this store on first use, which must be before confinement
        return shell

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """IPython compiles each cell once more to find this out."""
        may_wait = "await" in raw_cell or "async" in raw_cell
        return may_wait and bool(super().should_run_async(raw_cell, **options))

    def transform_cell(self, raw_cell: str) -> str:
        """Plain Python of several lines holds no magic, and IPython is slow to find that out."""
        if "\n" in raw_cell.strip() and not self.input_transformers_post:
            with contextlib.suppress(*UNPARSABLE), warnings.catch_warnings(action="ignore"):
                ast.parse(raw_cell)
                return raw_cell.removesuffix("\n") + "\n"
        return str(super().transform_cell(raw_cell))

    def _format_exception_for_storage(self, *_: Any, **__: Any) -> dict[str, Any]:
        """IPython 9 would spend 60 ms on a coloured traceback for its history, which is off."""
        return {}

    def enable_gui(self, gui: Any = None) -> None:
        """There is no event loop, but `%matplotlib inline` asks for one."""


class FastRunner:
    """It takes over this process's streams. A fork server makes one for all its children."""

    def __init__(self) -> None:
        self.shell = shell = Shell.create()
        sys.stdout, sys.stderr = Stream(shell, "stdout"), Stream(shell, "stderr")
        self.observer = Observer(shell)

    def warm_up(self) -> None:
        """Python speeds up code that has run often."""
        for _ in range(WARM_UP_ROUNDS):
            self.shell.run_cell(WARM_UP_CELL)
            self.shell.transform_cell("pass")
            self.shell.display_formatter.format([1.5, {"a": None}])  # type: ignore[union-attr]
            outcomes(call_each, {"half": lambda x: (x / 2, x.sum())}, "half", [[np.ones(2)]])

    def started(self) -> "FastRunner":
        """Make it ready for the notebook whose home and working folder this process now has."""
        self.shell.db.root = Path(os.environ["HOME"], ".store")  # for `%store` and `%cd`
        fix_randomness()
        _import_from_working_folder()
        return self

    def cell(self, source: str, given: bool) -> dict[str, Any]:
        """Run a cell of the teacher's (`given`) or the student's."""
        self.shell.outputs = Outputs()
        self.observer.begin(given)
        self.shell.run_cell(source, store_history=True)
        return {"outputs": self.shell.outputs.items} | self.observer.failure()

    def call(self, name: str, inputs: list[list[Any]]) -> list[Outcome]:
        return outcomes(call_each, self.shell.user_ns, name, inputs, copies=True)

    def interrupt(self, reason: BaseException) -> None:
        raise reason


def _import_from_working_folder() -> None:
    """As in a kernel, its modules come after the standard library's and before any other."""
    places = [place for place, path in enumerate(sys.path) if path.endswith("-packages")]
    sys.path.insert(min(places, default=len(sys.path)), "")
    local = {
        entry.name.removesuffix(".py")
        for entry in os.scandir()
        if entry.name.endswith(".py") or Path(entry, "__init__.py").exists()
    }
    if shadowed := {name for name in local - sys.stdlib_module_names if name in sys.modules}:
        for name in [name for name in sys.modules if name.partition(".")[0] in shadowed]:
            del sys.modules[name]
        importlib.invalidate_caches()
