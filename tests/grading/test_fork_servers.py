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
        session.expect(f"import {name}" for name in libraries)
        return session.cell(f"import os, sys; print({code})", False).outputs[0]["text"].strip()


@pytest.fixture
def own_servers(monkeypatch):
    monkeypatch.setattr(launch, "_launchers", {})
    yield
    launch.close_all()


def test_what_a_notebook_finds_loaded_depends_on_no_other_notebook(own_servers):
    before = answer_of("sorted(sys.modules)", "pandas")
    assert answer_of("'scipy.stats' in sys.modules", "scipy", "pandas") == "True"
    assert answer_of("sorted(sys.modules)", "pandas") == before
    assert answer_of("{'scipy', 'pandas'} & set(sys.modules)", "a_module_of_the_course") == "set()"
    launch.close_all()
    answer_of("0", "scipy")
    assert answer_of("sorted(sys.modules)", "pandas") == before


@pytest.mark.parametrize(
    "code, libraries",
    [
        ("import os, scipy.stats as st, pandas as pd", "numpy scipy pandas"),
        ("def f():\n    from matplotlib import pyplot, scipy", "numpy matplotlib"),
        ("%pylab inline", "numpy matplotlib"),
        ("import seaborn", "numpy scipy pandas matplotlib"),
        ("# import pandas\ntext = '''\nimport scipy\n'''", "numpy"),
    ],
)
def test_imports_are_found_in_cells_and_in_modules(code, libraries):
    for cells, files in [([code], {}), ([], {"helper.py": code.encode()})]:
        session = Session(Sandbox(), Limits(), files)
        session.expect(cells)
        assert session.libraries == tuple(libraries.split())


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
