"""A fork server: a warm Python that forks one confined process for each notebook.

Children inherit all its memory, so it never sees a notebook, a case or a seed. When the grader
ends, however it ends, the control socket closes and the server clears up.
"""

import contextlib
import gc
import json
import multiprocessing.process
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

import psutil

from grader.check import cells  # noqa: F401  (a teacher's own notebook imports it)
from grader.limits import MB, Limits, Sandbox
from grader.run import channel, files, student, syscalls, warm
from grader.run.shell import FastRunner


class Server:
    def __init__(self, control: socket.socket, landlock: int, area: Path) -> None:
        self.control, self.landlock, self.area = control, landlock, area
        self.filters, self.runner = syscalls.Filters(landlock), FastRunner()
        self.views: dict[str, tuple[files.View, Sandbox]] = {}
        self.children: dict[str, int] = {}  # by scratch folder
        self.ended: list[int] = []
        self.branches: list[int] = []  # the servers that were forked from this one
        self.load(*warm.FEWEST)

    def load(self, library: str) -> None:
        warm.preload(library)
        self.runner.warm_up()
        self.font_lists = [str(p) for p in Path(os.environ["MPLCONFIGDIR"]).glob("*.json")]
        self.memory = psutil.Process().memory_info()  # which a child has before it runs anything

    def serve(self) -> None:
        while True:
            message, descriptors, _, _ = socket.recv_fds(self.control, 2**18, 1)
            if not message:
                return
            request = json.loads(message)
            if "preload" in request:
                self.branch(request["preload"], descriptors[0])
            if "start" in request:
                self.fork(request, descriptors[0])
            if "end" in request:
                self.end(request["end"])

    def branch(self, library: str, descriptor: int) -> None:
        """Fork another server, which has one more library and listens to its own socket."""
        if pid := os.fork():
            self.branches.append(pid)
            os.close(descriptor)
            return
        self.control.close()
        self.control = socket.socket(fileno=descriptor)
        self.children, self.ended, self.branches = {}, [], []
        self.load(library)

    def fork(self, request: dict[str, Any], descriptor: int) -> None:
        if request["view"] not in self.views:
            fields, readable = json.loads(request["view"])
            sandbox = Sandbox(**fields)
            view = files.View(sandbox, readable, self.area, self.landlock)
            self.views[request["view"]] = view, sandbox
        view, sandbox = self.views[request["view"]]
        scratch = request["start"]
        gc.freeze()  # or a collection in the child would copy every page
        with socket.socket(fileno=descriptor) as line:
            if (pid := os.fork()) == 0:
                try:
                    gc.enable()
                    self.control.close()
                    self.make_home(scratch, request["work"], sandbox)
                    self.confine(line, view, scratch, Limits(**request["limits"]))
                    student.silence_standard_streams()
                    student.serve(self.runner, *channel.streams(line))
                except Exception:
                    traceback.print_exc(file=sys.__stderr__)
                finally:
                    os._exit(1)
        self.children[scratch] = pid

    def make_home(self, scratch: str, work: str, sandbox: Sandbox) -> None:
        """Point whatever libraries write to at the scratch folder."""
        os.chdir(work)
        fonts = f"{scratch}/.fonts"
        may_load_matplotlib = "matplotlib" not in sys.modules or "jupyter_client" in sys.modules
        if may_load_matplotlib:
            os.mkdir(fonts)
            for path in self.font_lists:
                os.symlink(path, f"{fonts}/{os.path.basename(path)}")
        own = {"HOME": scratch, "TMPDIR": scratch, "MPLCONFIGDIR": fonts}
        for name, value in (*own.items(), *sandbox.environment):
            os.environ[name] = value
        tempfile.tempdir = None
        vars(multiprocessing.process)["ORIGINAL_DIR"] = work  # where a spawned one imports

    def confine(self, line: socket.socket, view: files.View, scratch: str, limits: Limits) -> None:
        def hand_over(listeners: list[int]) -> None:
            socket.send_fds(line, [os.getpid().to_bytes(4)], listeners)
            for listener in listeners:
                os.close(listener)

        os.setsid()
        for kind, most in {
            resource.RLIMIT_DATA: self.memory.data + limits.memory_mb * MB,
            resource.RLIMIT_AS: self.memory.vms + 8 * limits.memory_mb * MB,
            resource.RLIMIT_FSIZE: limits.disk_mb * MB + 1,
            resource.RLIMIT_CPU: int(2 * limits.notebook_seconds) + 60,
            resource.RLIMIT_NOFILE: 256,
            resource.RLIMIT_CORE: 0,
        }.items():
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard < 0 else min(most, hard),) * 2)
        syscalls.drop_privileges()
        view.enter(scratch)
        self.filters.enter(hand_over)

    def end(self, scratch: str) -> None:
        """A child is reaped only now, so its id cannot be reused while the judge holds it."""
        pid = self.children.pop(scratch)
        os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        self.ended = [p for p in (*self.ended, pid) if os.waitpid(p, os.WNOHANG)[0] == 0]

    def wind_up(self) -> None:
        for scratch in list(self.children):
            self.end(scratch)
        for pid in (*self.ended, *self.branches):
            os.waitpid(pid, 0)


def main(descriptor: str, landlock: str, area: str) -> None:
    gc.disable()  # loading libraries makes little garbage, and looking for it takes long
    control = socket.socket(fileno=int(descriptor))
    first, server = os.getpid(), Server(control, int(landlock), Path(area))
    try:
        server.serve()
    finally:
        sys.stderr = sys.__stderr__  # which the fast runner has taken over
        server.control.close()
        server.wind_up()
        if os.getpid() == first:
            subprocess.run(["rm", "-rf", area])  # unlike shutil.rmtree, at any depth
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
