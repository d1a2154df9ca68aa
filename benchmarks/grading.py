"""`shiftlab grade` against `nbgrader autograde` and `generate_feedback`, on copies of a class.

python -m benchmarks.grading [SIZE]
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.classes import SCRIPTS, attempts, command, core_class, ordinary_class
from benchmarks.timing import timed
from grader.author import freeze
from grader.check.call import call_each
from grader.check.cases import arguments, load
from grader.notebook import has_tag
from tests.grading.work import auto_scores


def stock(course: Path, names: list[str], processes: int) -> None:
    """One call for all assignments, so that nbgrader starts no more often than it must."""
    pattern = names[0] if len(names) == 1 else "ex[1-5]_*"
    students = ["*"] if processes == 1 else ["*[02468]", "*[13579]"]

    def share(who: str) -> None:
        for step in ("autograde", "generate_feedback"):
            command("nbgrader", step, pattern, "--student", who, folder=course)

    with ThreadPoolExecutor(processes) as pool:
        list(pool.map(share, students))


def compare(label: str, make: Callable[[Path, int], list[str]], size: int, *others: str) -> float:
    """Also times the `others` among the ways. Returns nbgrader's seconds for each submission."""
    with tempfile.TemporaryDirectory() as folder:
        names = make(Path(folder, "class"), size)
        ways: dict[str, Callable[[Path], None]] = {
            "shiftlab": lambda course: command("shiftlab", "grade", course),
            "shiftlab --demos": lambda course: command("shiftlab", "grade", course, "--demos"),
            "nbgrader": lambda course: stock(course, names, 1),
            "two nbgraders": lambda course: stock(course, names, 2),
        }
        seconds, scores = {}, []
        for name in ("shiftlab", "nbgrader", *others):
            course = shutil.copytree(Path(folder, "class"), Path(folder, str(len(scores))))
            seconds[name], _ = timed(partial(ways[name], course))
            scores.append(auto_scores(course))
            print(f"{label}, {size} submissions: {name} {seconds[name]:.2f} s", flush=True)
    assert scores[0] and all(other == scores[0] for other in scores), "the scores differ"
    for ours in (name for name in seconds if "shiftlab" in name):
        ratios = (f"{seconds[p] / seconds[ours]:.1f}× {p}" for p in seconds if "nbgrader" in p)
        print(f"{label}: {ours} is {', '.join(ratios)}")
    return seconds["nbgrader"] / size


def time_alone(size: int) -> float:
    """The seconds for a class on which nbgrader would take most of an hour."""
    with tempfile.TemporaryDirectory() as folder:
        core_class(Path(folder), size)
        seconds, _ = timed(lambda: command("shiftlab", "grade", folder))
    print(f"course, {size} submissions: shiftlab {seconds:.1f} s", flush=True)
    return seconds


def floor(size: int) -> float:
    """The seconds that the students' functions alone take on their cases, warm, on one core."""
    total, prepared = 0.0, {}
    for exercise, answers in attempts(size):
        if exercise.name not in prepared:
            names: dict[str, Any] = {}
            exec(next(c["source"] for c in exercise.cells if has_tag(c, "setup")), names)
            prepared[exercise.name] = names, load(freeze.visible(exercise.tasks))
        names, frozen = prepared[exercise.name]
        for task in exercise.tasks:
            exec(answers[task.name], names)
            cases = frozen[task.name]["cases"] + load(freeze.hidden(task, "floor"))
            inputs = [list(arguments(frozen[task.name], case).values()) for case in cases]
            total += timed(lambda: call_each(names, task.name, inputs))[0]  # noqa: B023
    return total


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 100
    os.environ["PATH"] = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"
    os.environ["OMP_NUM_THREADS"] = "1"  # stock is faster so, above all two at once
    # A shared machine's speed drifts, so the large class is timed on both sides of nbgrader's run.
    large = [time_alone(10 * size) for _ in range(2)]
    each = compare("course", core_class, size, "shiftlab --demos", "two nbgraders")
    large += [time_alone(10 * size) for _ in range(2)]
    print(f"course, {10 * size} submissions: {10 * size * each / median(large):.0f}× nbgrader")
    with threadpool_limits(1):
        print(f"course: the students' own computation takes {floor(size):.2f} s on one core")
    compare("ordinary", ordinary_class, size, "two nbgraders")
    compare("real kernel", partial(ordinary_class, needs_kernel=True), size)
