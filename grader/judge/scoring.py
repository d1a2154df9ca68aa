"""Run one repaired notebook and score its test cells."""

import ast
import builtins
import functools
import re
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.check.cases import Case, FrozenTask
from grader.check.key import PartResult
from grader.check.verdict import Judge, Verdict
from grader.findings import Finding, Kind
from grader.judge import plan
from grader.judge.demos import is_demo
from grader.judge.generators import with_inputs
from grader.limits import Limits, Sandbox
from grader.notebook import Cell, is_locked, is_skipped, is_test, role
from grader.repair.align import defined, text
from grader.repair.code import statements
from grader.repair.draft import Draft, Part
from grader.run.replies import CellRun
from grader.run.session import OutOfTime, Session


@dataclass(frozen=True)
class Score:
    points: float | None  # None: for a marker
    advice: str = ""  # safe to show to the student
    mistake: str = ""
    parts: tuple[PartResult, ...] = ()  # of a result that is scored against private data


class AtCheck(NamedTuple):
    """An answer as it stood at its check."""

    judge: Judge
    cells: int  # how many had run
    hung: bool


class Scoring:
    """`runs` and `scores` fill up as it goes, so what was done is there if time runs out."""

    def __init__(
        self,
        draft: Draft,
        session: Session,
        skipped: Container[int | None],
        ignored_stderr: str,
        exposed: bool,
    ) -> None:
        """`skipped` has the places of the demonstrations that are not to run."""
        self.draft, self.session = draft, session
        self.skipped, self.ignored_stderr = skipped, ignored_stderr
        # Once the student's code has seen a hidden test, nothing that it prints or raises is shown.
        self.exposed = exposed
        self.tasks, self.tests = _with_all_inputs(draft, session.sandbox)
        self.runs: dict[Part, CellRun] = {}
        self.scores: dict[Part, Score] = {}
        self.findings: list[Finding] = []
        self.passed_check: set[str] = set()  # the tasks that passed their visible cases there
        self.passed_all: set[str] = set()
        self.finished = False

    def run(self) -> None:
        try:
            self._run()
            self.finished = True
        except OutOfTime:
            seconds = self.session.limits.notebook_seconds
            self.findings.append(Kind.NOTEBOOK_TIME_LIMIT.of(seconds=seconds))

    def lost(self) -> float:
        """The automatic points that were not earned."""
        tests = (part for part in self.draft.parts if is_test(self.draft.original(part)))
        return sum(
            self._points(part) - (self.scores.get(part, Score(0)).points or 0) for part in tests
        )

    def _run(self) -> None:
        steps = {part: self._code(part) for part in self.draft.parts if part.code}
        has_demos = any(code and is_demo(self.draft.original(p)) for p, code in steps.items())
        steps = dict(zip(steps, plan.without_idle_check(list(steps.values())), strict=True))
        self.session.expect(steps.values(), has_demos)
        tests = self.tests
        at_check = {}
        for part, code in steps.items():
            if code.strip():
                self._run_cell(part, code)
            for name in tests.get(part, ()):
                judge, timeouts = Judge(self.tasks, self.session.call), self.session.timeouts
                self._verdict(judge, name, [])
                hung = self.session.timeouts > timeouts and not self._defined_after(part, name)
                at_check[part, name] = AtCheck(judge, len(self.session.history), hung)
        # All visible cases come first, so their advice cannot carry a hidden input.
        at_end = Judge(self.tasks, self.session.call)
        judges = {key: self._fairer(key[1], then, at_end) for key, then in at_check.items()}
        quiet, self.exposed = self.exposed, self.exposed or bool(judges)
        hidden = {(part, name): tests[part][name] for part, name in judges}
        verdicts = {key: self._verdict(judges[key], key[1], hidden[key]) for key in judges}
        for (part, name), then in reversed(at_check.items()):
            if self._deserves_replay(name, then, verdicts[part, name]):
                self.session.rewind(then.cells)
                verdicts[part, name] = self._verdict(then.judge, name, hidden[part, name])
        self.passed_check = {
            n for (_, n), then in at_check.items() if then.judge.verdicts[n].passed
        }
        self.passed_all = {name for (_, name), verdict in verdicts.items() if verdict.passed}
        for part, cases in tests.items():
            self._settle(part, {name: verdicts[part, name] for name in cases}, quiet)

    def _fairer(self, name: str, then: AtCheck, at_end: Judge) -> Judge:
        """Whether the answer counts as it stood at its check, or as it stands at the end."""
        earlier = then.judge.verdicts[name]
        is_function = "parts" not in self.tasks[name]  # of a result, the last word counts
        if then.hung or (earlier.passed and is_function):
            return then.judge
        last = self._verdict(at_end, name, [])
        broken_since = last.status == "error" and earlier.status != "error"
        return then.judge if not last.passed and (earlier.passed or broken_since) else at_end

    def _deserves_replay(self, name: str, then: AtCheck, final: Verdict) -> bool:
        """Whether a later cell may be why an answer that passed its check fails a hidden case."""
        passed_then = then.judge.verdicts[name].passed and "parts" not in self.tasks[name]
        return passed_then and not final.passed and then.cells < len(self.session.history)

    def _defined_after(self, test: Part, name: str) -> bool:
        later = self.draft.parts[self.draft.parts.index(test) + 1 :]
        return any(
            part.place is None or name in defined(part.source) for part in later if part.code
        )

    def _points(self, part: Part) -> float:
        return float(role(self.draft.original(part))["points"])

    def _code(self, part: Part) -> str:
        original = self.draft.original(part)
        if is_test(original):
            return plan.test(part.source, self.draft.judged).rest
        return "" if part.place in self.skipped or is_skipped(original) else part.source

    def _run_cell(self, part: Part, code: str) -> None:
        original = self.draft.original(part)
        hidden = is_locked(original) and bool(_lines(code) - _lines(original["source"]))
        self.exposed |= hidden and (is_test(original) or "BEGIN HIDDEN" in code)
        run = self.session.cell(code, given=is_locked(original))
        self.runs[part] = run = replace(run, outputs=list(filter(self._counts, run.outputs)))
        if is_test(original):
            try:
                points = _plain_score(self.draft.master.complete["cells"][part.place], code, run)
            except ValueError:
                points = 0.0
                self.findings.append(Kind.CREDIT_ABOVE_POINTS.of(cell=self.draft.name(part)))
            advice = "" if points == self._points(part) else self._advice(original, run, hidden)
            self.scores[part] = Score(points, advice)

    def _counts(self, output: Cell) -> bool:
        """Whether an output gets past nbgrader's `IgnorePattern`."""
        is_ignorable = self.ignored_stderr and output.get("name") == "stderr"
        return not (is_ignorable and re.search(self.ignored_stderr, output["text"]))

    def _advice(self, released: Cell, run: CellRun, hidden: bool) -> str:
        if not run.error:
            return "The test did not give full marks."
        if not self.exposed:
            return "\n    ".join([f"{run.error}: {run.message}".removesuffix(": "), *run.lines])
        error = run.error if hasattr(builtins, run.error) else "An error"
        if run.lines and run.lines[0].strip() in map(str.strip, _lines(released["source"])):
            return f"{error} at this line of the test:\n    {run.lines[0].strip()}"
        return f"{error} in a hidden test." if run.lines and hidden else f"{error} in the test."

    def _verdict(self, judge: Judge, name: str, hidden: list[Case]) -> Verdict:
        try:
            return judge.hidden(name, hidden)
        except (LookupError, TypeError, ValueError, ArithmeticError, RecursionError):
            # Only a forged reply gets here.
            judge.verdicts[name] = Verdict("wrong shape", "It did not return plain data.")
            return judge.verdicts[name]

    def _settle(self, part: Part, verdicts: dict[str, Verdict], quiet: bool) -> None:
        """Combine a test cell's verdicts with the score of whatever else it ran."""
        run = self.runs.get(part, CellRun([]))
        parts = tuple(result for verdict in verdicts.values() for result in verdict.parts)
        score = replace(self.scores.get(part, Score(self._points(part))), parts=parts)
        for name, verdict in sorted(verdicts.items(), key=lambda item: item[1].share):
            if verdict.passed:
                said = {
                    "output_type": "stream",
                    "name": "stdout",
                    "text": f"{verdict.text(name)}\n",
                }
                run = replace(run, outputs=[*run.outputs, said])
                continue
            if verdict.status == "not attempted" and (cause := self._why_undefined(name)):
                verdict = Verdict("error", f"Its cell failed before defining it. {cause}")
            if quiet and not verdict.mistake:
                verdict = Verdict(verdict.status, "Run its check in your notebook for details.")
            advice = replace(verdict, details=() if quiet else verdict.details).text(name)
            points = min(score.points or 0, self._points(part) * verdicts[name].share)
            score = Score(round(points, 6), advice, verdict.mistake, parts)
            run = CellRun([], "CheckFailed", advice)
            break
        self.runs[part], self.scores[part] = run, score

    def _why_undefined(self, name: str) -> str:
        runs = (run for part, run in self.runs.items() if name in defined(part.source))
        failed = (run for run in runs if run.error not in ("", "NotImplementedError"))
        return next((f"{run.error}: {run.message}" for run in failed), "")


def _with_all_inputs(
    draft: Draft, sandbox: Sandbox
) -> tuple[dict[str, FrozenTask], dict[Part, dict[str, list[Case]]]]:
    """The tasks with their visible cases, and each test cell's hidden cases by task."""
    tasks, tests = plan.tasks(draft.master.complete), {}
    with Session(sandbox, Limits(), {}) as drawing:  # which starts only if something is drawn
        for part in (part for part in draft.parts if part.code and is_test(draft.original(part))):
            hidden = plan.test(part.source, draft.judged).hidden_cases().items()
            tests[part] = {name: with_inputs(tasks[name], cases, drawing) for name, cases in hidden}
        visible = {
            n: with_inputs(task, task.get("cases", []), drawing) for n, task in tasks.items()
        }
    return {name: task | {"cases": visible[name]} for name, task in tasks.items()}, tests


@functools.lru_cache(maxsize=256)  # a class shares its long cells
def _lines(source: str) -> frozenset[str]:
    return frozenset(text(source).split("\n")) - {""}


def _plain_score(cell: Cell, code: str, run: CellRun) -> float:
    """A plain test cell's score, by nbgrader's rules. An error anywhere in it earns nothing."""
    from nbformat import from_dict  # these take seconds to import, and `check` seldom needs them
    from nbgrader.utils import determine_grade

    if run.error:
        return 0.0
    has_value = any(isinstance(node, ast.Expr) for node in statements(code)[-1:])
    outputs = [o for o in run.outputs if has_value or o["output_type"] != "execute_result"]
    return float(determine_grade(from_dict(cell | {"outputs": outputs}))[0] or 0)
