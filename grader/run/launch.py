"""Starting students' processes: forked and confined, or fresh and unconfined."""

import atexit
import contextlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from grader.limits import Limits, Sandbox
from grader.run import channel, files, warm

# These say where Python's own parts are. No other variable of the teacher's is passed on.
INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "SYSTEMROOT", "TZ")
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "MALLOC_ARENA_MAX")
# Have malloc ask for huge pages, and keep arrays of up to 4 MB on its heap for the next to reuse.
FEWER_PAGE_FAULTS = ":".join(
    f"glibc.malloc.{setting}"
    for setting in ("hugetlb=1", "mmap_threshold=4194304", "trim_threshold=16777216")
)
PACKAGE = Path(__file__).parents[1]
# Matplotlib takes seconds to list the fonts, so it keeps its list here from one run to the next.
FONT_LISTS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "grader-fonts")


@dataclass(frozen=True)
class Order:
    """What a student's process is to have."""

    scratch: Path
    work: Path
    sandbox: Sandbox
    limits: Limits
    readable: Sequence[str]  # besides what every one may read
    libraries: warm.Libraries


@dataclass
class Child:
    pid: int
    reader: IO[bytes]
    writer: IO[bytes]
    kill: Callable[[], None]
    confined: bool = False
    listener: int | None = None  # for seccomp's referrals


def missing_confinement() -> str | None:
    """What this system lacks to confine a submission, if anything."""
    if sys.platform != "linux":
        return "Landlock and seccomp, which only Linux has"
    try:
        files.version()
    except OSError as error:
        return f"Landlock ({error.strerror}), which needs Linux 5.13 or newer with it turned on"
    try:
        import pyseccomp  # noqa: F401
    except (ImportError, OSError, RuntimeError):
        return "the library libseccomp (the package libseccomp2 on Debian and Ubuntu)"
    return None


def _environment(home: str, *first_paths: str) -> dict[str, str]:
    return {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]),
        "PYTHONPATH": os.pathsep.join(filter(None, [*first_paths, *sys.path])),
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # so that a set of strings has the same order on every run
        "MPLCONFIGDIR": str(FONT_LISTS),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "GLIBC_TUNABLES": FEWER_PAGE_FAULTS,
        "JOBLIB_MULTIPROCESSING": "0",
        "NBGRADER_EXECUTION": "autograde",
        "LANG": "C.UTF-8",
        **dict.fromkeys(("USER", "LOGNAME", "USERNAME"), "student"),
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home),
        **dict.fromkeys(ONE_THREAD, "1"),
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
    }


def _make_area() -> tuple[str, str]:
    """A folder for the scratch folders, and in it a copy of what a real kernel needs of ours."""
    area = tempfile.mkdtemp(prefix="grader-")
    for path in [*PACKAGE.glob("check/*.py"), PACKAGE / "run" / "observer.py"]:
        copy = Path(area, "support", path.relative_to(PACKAGE.parent))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return area, f"{area}/support"


class Fresh:
    """A new, unconfined Python for each notebook. It works on any system."""

    def __init__(self) -> None:
        self.area, self.support = _make_area()
        self.has_fonts = False

    def close(self) -> None:
        shutil.rmtree(self.area, ignore_errors=True)

    def preload(self, libraries: warm.Libraries) -> None:
        """Nothing is shared but Matplotlib's list of fonts, which no cell should have to make."""
        with _lock:
            if "matplotlib" in libraries and not self.has_fonts:
                listing = [sys.executable, "-P", "-c", "import matplotlib.font_manager"]
                subprocess.run(listing, env=_environment(self.area), capture_output=True)
                self.has_fonts = True

    @contextlib.contextmanager
    def start(self, order: Order) -> Iterator[Child]:
        process = psutil.Popen(
            [sys.executable, "-P", "-m", "grader.run.student"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=order.work,
            env=_environment(str(order.scratch)) | dict(order.sandbox.environment),
        )

        def kill() -> None:
            with contextlib.suppress(psutil.Error):
                for member in [*process.children(recursive=True), process]:
                    member.kill()

        try:
            yield Child(process.pid, process.stdout, process.stdin, kill)
        finally:
            kill()
            process.wait()
            process.stdout.close()


class Forked:
    """A confined fork of a warm server for each notebook.

    There is a server for each set of libraries that notebooks import, forked from the one that
    lacks only the last of them.
    """

    def __init__(self) -> None:
        if missing := missing_confinement():
            raise OSError(f"{socket.gethostname()} cannot confine submissions: it lacks {missing}")
        self.area, self.support = _make_area()
        site = Path(self.support, "site")
        site.mkdir()
        shutil.copyfile(PACKAGE / "run" / "semaphores.py", site / "sitecustomize.py")
        control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.servers: dict[warm.Libraries, socket.socket] = {warm.FEWEST: control}
        self.used = False
        arguments = [str(theirs.fileno()), str(files.version()), self.area]
        with theirs:
            self.first = subprocess.Popen(
                [sys.executable, "-P", "-m", "grader.run.server", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                cwd=self.area,
                env=_environment(self.area, str(site)),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    @property
    def is_broken(self) -> bool:
        """A server never writes to its socket, so there is something to read only once it died."""
        if self.first.poll() is not None:
            return True
        poll = select.poll()
        for control in self.servers.values():
            poll.register(control, select.POLLIN)
        return bool(poll.poll(0))

    def close(self) -> None:
        for control in list(self.servers.values()):
            control.close()
        if not self.used and self.first.poll() is None:  # they may be busy loading
            os.killpg(self.first.pid, signal.SIGKILL)
        self.first.wait()
        shutil.rmtree(self.area, ignore_errors=True)

    def preload(self, libraries: warm.Libraries) -> None:
        with _lock:
            for wanted in (libraries[: end + 1] for end in range(len(libraries))):
                if wanted not in self.servers:
                    control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
                    with theirs:
                        _ask(self.servers[wanted[:-1]], {"preload": wanted[-1]}, theirs)
                    self.servers[wanted] = control

    @contextlib.contextmanager
    def start(self, order: Order) -> Iterator[Child]:
        self.used, server = True, self.servers[order.libraries]
        view = json.dumps([vars(order.sandbox), [self.support, str(FONT_LISTS), *order.readable]])
        request = {"start": str(order.scratch), "work": str(order.work), "view": view}
        line, theirs = socket.socketpair()
        with theirs:
            _ask(server, request | {"limits": vars(order.limits)}, theirs)
        try:
            greeting, listeners, _, _ = socket.recv_fds(line, 4, 1)
            if not greeting:
                raise OSError("a confined process could not be started")
            pid = int.from_bytes(greeting)

            def kill() -> None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)

            yield Child(pid, *channel.streams(line), kill, True, *listeners)
        finally:
            line.close()
            _ask(server, {"end": str(order.scratch)})


def _ask(server: socket.socket, request: dict[str, Any], *sockets: socket.socket) -> None:
    socket.send_fds(server, [json.dumps(request).encode()], [each.fileno() for each in sockets])


_launchers: dict[bool, Fresh | Forked] = {}
_lock = threading.Lock()


def launcher(confined: bool) -> Fresh | Forked:
    """This process's launcher, which its threads share."""
    with _lock:
        found = _launchers.get(confined)
        if found is None or (isinstance(found, Forked) and found.is_broken):
            if found:
                found.close()
            _launchers[confined] = Forked() if confined else Fresh()
        return _launchers[confined]


@atexit.register
def close_all() -> None:
    for started in _launchers.values():
        started.close()
