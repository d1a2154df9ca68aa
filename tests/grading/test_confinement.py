"""What a student's process can do, tried only on files, listeners and processes made here."""

import json
import os
import socket
import subprocess
import sys
import time

import psutil
import pytest

from grader.limits import Limits, Sandbox
from grader.run import launch
from grader.run.session import OutOfTime, Session
from shiftlab.locations import PACKAGE, sandbox
from tests.commands import REPOSITORY, needs_confinement, run

pytestmark = needs_confinement

LIMITS = Limits(cell_seconds=5, call_seconds=5, memory_mb=200, disk_mb=20, files=200, processes=6)


@pytest.fixture
def session():
    with Session(sandbox(confined=True), LIMITS, {"data/given.txt": b"given"}) as session:
        assert not session.cell("import os, shutil, socket, subprocess, sys, time", False).error
        yield session


def printed(session, code):
    run = session.cell(code, given=False)
    assert not run.error, run
    return "".join(output.get("text", "") for output in run.outputs).strip()


def test_ordinary_work_is_possible(session):
    code = """
import concurrent.futures, tempfile, asyncio, sqlite3
shutil.copy("data/given.txt", "copy.txt")
with tempfile.TemporaryDirectory() as folder:
    sqlite3.connect(folder + "/a.db").execute("create table t (a)")
with concurrent.futures.ThreadPoolExecutor(2) as pool:
    print(sum(pool.map(abs, [-1, -2])), open("copy.txt").read())
await asyncio.sleep(0)
print(subprocess.check_output([sys.executable, "-c", "import numpy; print(7)"], text=True), end="")
!echo shell
"""
    assert printed(session, code).split() == ["3", "given", "7", "shell"]


@pytest.fixture(params=[None, 1, 2])
def landlock(request, monkeypatch):
    """This machine's version, or else the one of Linux 5.13 or 5.19."""
    if request.param:
        monkeypatch.setattr(launch.files, "version", lambda: request.param)
        monkeypatch.setattr(launch, "_launchers", {})
    yield
    if request.param:
        launch.close_all()


def test_files_outside_are_out_of_reach(landlock, session, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("secret")
    before = secret.stat()
    with Session(sandbox(confined=True), LIMITS, {}) as other:
        neighbour = printed(other, "import os; open('mine', 'w').close(); print(os.getcwd())")
        for attempt in (
            "open(p).read()",
            "open(p, 'a')",
            "os.truncate(p, 0)",
            "os.remove(p)",
            "os.rename(p, 'taken')",
            "os.link(p, 'taken')",
            "os.symlink(p, 'link'); open('link')",
            "os.listdir(os.path.dirname(p))",
            "os.setxattr(p, 'user.x', b'1')",
            "subprocess.check_output(['cat', p])",
            f"open({neighbour + '/mine'!r})",
            "os.listdir(os.path.expanduser('~/..'))",
            f"open('/proc/{os.getpid()}/environ')",
            f"open({str(PACKAGE / 'tasks' / '__init__.py')!r})",
        ):
            error = session.cell(f"p = {str(secret)!r}\n{attempt}", False).error
            assert error in ("PermissionError", "OSError", "CalledProcessError"), attempt
    printed(session, "os.chmod(p, 0o777); os.utime(p, (0, 0))")
    assert (secret.stat().st_mode, secret.stat().st_mtime) == (before.st_mode, before.st_mtime)
    assert secret.read_text() == "secret"


def test_a_file_that_may_be_read_cannot_be_emptied(landlock, tmp_path):
    (shared := tmp_path / "shared.txt").write_text("kept")
    with Session(Sandbox(shared_paths=(str(shared),)), LIMITS, {}) as session:
        assert printed(session, f"import os; p = {str(shared)!r}; print(open(p).read())") == "kept"
        for attempt in (
            "os.truncate(p, 0)",
            "os.open(p, os.O_TRUNC)",
            "os.open(p, os.O_TRUNC | 3)",
        ):
            assert session.cell(attempt, False).error == "PermissionError"
    assert shared.read_text() == "kept"


def test_a_socket_file_is_reached_only_in_the_scratch_folder(session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("ours")
        listener.listen()
        printed(
            session,
            f"os.symlink({str(tmp_path)!r}, 'out'); new = lambda: socket.socket(socket.AF_UNIX)",
        )
        for attempt in (
            "new().connect('out/ours')",
            "new().bind('\\0name')",
            "new().bind('out/mine')",
        ):
            assert session.cell(attempt, False).error == "PermissionError"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    code = "s, c = new(), new(); s.bind('own'); s.listen(); c.connect('own'); c.send(b'x'); print(s.accept()[0].recv(1))"
    assert printed(session, code) == "b'x'"


def test_confinement_holds_where_the_seccomp_listener_is_taken(tmp_path):
    script = f"""
import os
from grader.limits import Limits, Sandbox
from grader.run.session import Session
with Session(Sandbox(), Limits(processes=4), {{}}) as session:
    for code in (
        "import os, socket, subprocess, time; subprocess.run(['true'], check=True)",
        "os.listdir({str(tmp_path)!r})",
        f"os.kill({{os.getpid()}}, 0)",
        "socket.socket()",
        "[subprocess.Popen(['sleep', '9']) for _ in range(6)]; time.sleep(9)",
    ):
        print(session.cell(code, False).error or "fine")
    print(session.process)
"""
    elsewhere = [sys.executable, "-m", "tests.grading.other_machine", "listener-taken"]
    printed = run(*elsewhere, sys.executable, "-c", script, cwd=REPOSITORY).stdout.split()
    assert printed == [
        "fine",
        "PermissionError",
        "ProcessLookupError",
        "PermissionError",
        "Stopped",
        "None",
    ]


def test_a_hidden_path_inside_a_shared_one_stays_hidden(tmp_path):
    for name in ("open/data.txt", "course/key.txt"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(name)
    (tmp_path / "link").symlink_to(tmp_path / "course")
    box = Sandbox(True, (str(tmp_path / "course"),), (), (str(tmp_path),))
    with Session(box, LIMITS, {}) as session:
        names = ("open/data.txt", "course/key.txt", "link/key.txt")
        errors = [session.cell(f"open({str(tmp_path / n)!r})", False).error for n in names]
    assert errors == ["", "PermissionError", "PermissionError"]


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_no_socket_reaches_a_listener(session, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else f"\0test{os.getpid()}")
        if kind == "SOCK_STREAM":
            listener.listen()
        address = listener.getsockname()
        for made in (
            f"socket(socket.{family}, socket.{kind})",
            f"socketpair(type=socket.{kind})[0]",
        ):
            assert session.cell(
                f"s = socket.{made}; s.connect({address!r}); s.send(b'x')", False
            ).error
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == "SOCK_STREAM" else listener.recv(1)


def test_signals_reach_only_its_own_processes(session):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        assert session.cell(f"os.kill({bystander.pid}, 9)", False).error == "PermissionError"
        bystander.communicate(b"\n")
    assert bystander.returncode == 0
    assert (
        printed(session, "p = subprocess.Popen(['sleep', '9']); p.kill(); print(p.wait())") == "-9"
    )


@pytest.mark.parametrize("confined", [True, False])
def test_the_environment_has_no_secret(monkeypatch, confined):
    monkeypatch.setenv("TEACHERS_TOKEN", "hunter2")
    monkeypatch.setattr(launch, "_launchers", {})
    with Session(Sandbox(confined), LIMITS, {}) as session:
        seen = printed(session, "import os; print(os.environ, open('/proc/self/environ').read())")
    launch.close_all()
    assert "PATH" in seen
    assert "hunter2" not in seen


def test_processes_are_limited_and_none_outlives_the_run(session):
    code = """
pids = []
try:
    for _ in range(50):
        pids.append(subprocess.Popen(["sleep", "60"]).pid)
except BlockingIOError:
    print(*pids)
"""
    children = [psutil.Process(int(pid)) for pid in printed(session, code).split()]
    assert len(children) == LIMITS.processes - 1
    assert session.cell("os.setpgid(0, 0)", False).error == "PermissionError"
    session.close()
    for _ in range(100):
        if not (alive := [c for c in children if c.is_running() and c.status() != "zombie"]):
            break
        time.sleep(0.05)
    assert not alive


@pytest.mark.parametrize(
    ("code", "sign"),
    [
        ("bytearray(300 * 2**20)", "MemoryError"),
        ("import mmap; m = mmap.mmap(-1, 2**30)\nfor i in range(0, 2**30, 4096): m[i] = 1", "memory"),
        ("open('f', 'wb').write(bytes(30 * 2**20))", "wrote more"),
        ("for i in range(9): open(f'f{i}', 'wb').write(bytes(2**23))", "wrote more"),
        ("for i in range(300): open(f'f{i}', 'w').close()", "wrote more"),
        ("import tempfile; fs = [tempfile.TemporaryFile() for _ in range(9)]\nfor f in fs: f.write(bytes(2**23))", "wrote more"),
    ],
)  # fmt: skip
def test_memory_and_disk_are_limited(session, code, sign):
    run = session.cell(code + "\ntime.sleep(3)" * code.startswith("import"), False)
    assert sign in run.error + run.message
    assert printed(session, "print(os.sep)") == "/"  # what was defined before is there again


def test_a_silent_or_garbled_reply_passes_nothing(session):
    printed(session, "def f(x): return x")
    assert [outcome["value"] for outcome in session.call("f", [[1], [2]])] == [1, 2]
    for reply in ("[]", "None", "[7, {'uses': 3, 'obstacle': 'CRASH'}]"):
        printed(session, f"sys.modules['grader.run.shell'].outcomes = lambda *a, **k: {reply}")
        outcomes = session.call("f", [[1], [2]])
        assert len(outcomes) == 2 and not session.obstacles
        assert not any("value" in outcome for outcome in outcomes)


def test_code_that_sets_no_seed_does_the_same_in_every_process():
    code = "import numpy.random as r, random; print(r.rand(), r.default_rng().random(), random.random(), hash('a'))"
    seen = set()
    for confined in (True, True, False):
        with Session(sandbox(confined), LIMITS, {}) as session:
            seen.add(printed(session, code))
            assert printed(session, code) not in seen
    assert len(seen) == 1


@pytest.mark.parametrize("confined", [True, False])
def test_a_notebook_has_a_time_limit_of_its_own(confined):
    limits = Limits(cell_seconds=0.2, notebook_seconds=0.5)
    with Session(Sandbox(confined), limits, {}) as session, pytest.raises(OutOfTime):
        for _ in range(4):
            session.cell("while True: pass", False)


def test_a_notebooks_output_is_bounded_and_still_decides_a_test(session):
    picture = "display({'image/png': 'A' * 3 * 2**20}, raw=True)"
    runs = [session.cell(f"{picture}\n0.5", given=True) for _ in range(6)]
    assert 9 * 2**20 < len(json.dumps([run.outputs for run in runs])) < 11 * 2**20
    assert all(run.outputs[-1]["data"]["text/plain"] == "0.5" for run in runs)
