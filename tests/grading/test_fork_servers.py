"""What submissions share to be fast: warm servers, and inputs that are pickled once."""

from pathlib import Path

import numpy as np
import psutil
import pytest

from grader.limits import Limits, Sandbox
from grader.run import launch
from grader.run.session import Session
from tests.commands import needs_confinement
from tests.term.marker import eventually

pytestmark = needs_confinement


def answer_of(code, *libraries):
    with Session(Sandbox(), Limits(), {}) as session:
        session.expect(frozenset(libraries))
        return session.cell(f"import os, sys; print({code})", False).outputs[0]["text"].strip()


@pytest.fixture
def own_servers(monkeypatch):
    monkeypatch.setattr(launch, "_launchers", {})
    yield
    launch.close_all()


def test_a_notebook_is_forked_from_the_lightest_server_that_has_its_imports(own_servers):
    imports = [["scipy"], [], ["numpy"], ["numpy", "scipy"], ["numpy", "a_module_of_the_course"]]
    has_scipy = [answer_of("'scipy' in sys.modules", *names) for names in imports]
    assert has_scipy == ["True", "False", "False", "True", "True"]


@pytest.mark.parametrize("libraries", [[], ["scipy"]])
def test_a_fork_server_that_dies_is_replaced(own_servers, libraries):
    server = psutil.Process(int(answer_of("os.getppid()", *libraries)))
    area = Path(launch.launcher(True).area)
    server.kill()
    eventually(server.status, psutil.STATUS_ZOMBIE)
    assert int(answer_of("os.getppid()", *libraries)) != server.pid
    assert not area.exists()


def test_no_server_and_no_scratch_folder_outlasts_the_grader(own_servers):
    servers = {int(answer_of("os.getppid()", *names)) for names in ([], ["scipy"], ["pandas"])}
    launch.close_all()
    assert len(servers) == 3
    assert not any(map(psutil.pid_exists, servers))
    assert not Path(launch._launchers[True].area).exists()


def test_an_answer_that_changes_its_arguments_spoils_no_other_call():
    grow = "def grow(x):\n    x.resize(len(x) + 1, refcheck=False)\n    return len(x)"
    short, long = np.zeros(2), np.zeros(5)
    with Session(Sandbox(), Limits(), {}) as session:
        session.cell(grow, False)
        for first, length in [(short, 3), (short, 3), (long, 6)]:
            outcomes = session.call("grow", [[first], [short]])
            assert [outcome["value"] for outcome in outcomes] == [length, 3]
