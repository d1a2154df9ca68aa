"""The job for one submission. It takes and returns data alone, so it can run on any machine."""

import json
import re
from dataclasses import dataclass, field, replace

from grader.findings import Finding, Kind, Weight, distinct
from grader.judge import autograded, checksums, demos, plan
from grader.judge.scoring import Score, Scoring
from grader.limits import Limits, Sandbox
from grader.notebook import (
    Notebook,
    grade_id,
    is_answer,
    is_code,
    is_marked,
    is_test,
    role,
    unquoted,
)
from grader.release.assignment import Master
from grader.repair.draft import Draft, Part
from grader.repair.steps import repair
from grader.run import installed_kernels
from grader.run.replies import CellRun
from grader.run.scratch import Files
from grader.run.session import Session

SPEAKS_TO_KERNEL = re.compile(r"\)\.kernel|ipykernel|asyncio|%connect_info|argv|argparse")
CellKey = tuple[str, str]  # a notebook's name and a grade id
Plots = dict[str, dict[int | None, demos.Plot]]  # by a notebook's name and a cell's place


@dataclass(frozen=True)
class Job:
    assignment: str
    masters: tuple[Master, ...]
    notebooks: dict[str, Notebook]
    files: dict[str, bytes]
    sandbox: Sandbox
    limits: Limits = Limits()
    ignored_stderr: str = ""
    demos: bool = False
    plots: Plots = field(default_factory=dict)  # the solutions', to show for right answers
    real_kernel: bool = False
    doubts: tuple[Finding, ...] = ()  # to raise if a result is handed in for scoring


@dataclass
class Result:
    scored: bool = True
    provisional: bool = False  # the machine was at fault, so another try may do better
    real_kernel: bool = False  # it ran in one
    lost: float = 0  # automatic points
    scores: dict[CellKey, Score] = field(default_factory=dict)
    blank: set[CellKey] = field(default_factory=set)  # answer cells left as released
    answers: dict[CellKey, str] = field(default_factory=dict)  # checksums
    tests: dict[CellKey, str] = field(default_factory=dict)  # checksums
    errors: dict[CellKey, str] = field(default_factory=dict)  # for the teacher's eyes only
    notebooks: dict[str, bytes] = field(default_factory=dict)
    plots: Plots = field(default_factory=dict)  # those that it drew itself
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def failed(cls, error: BaseException) -> "Result":
        """The result of a job that could not be done."""
        cause = f"{type(error).__name__}: {getattr(error, 'strerror', None) or error}"
        return cls(False, True, findings=[Kind.GRADER_FAILED.of(cause=cause[:300])])


def attempt(job: Job) -> Result:
    """Like `run`, but a failure is a result too."""
    try:
        return run(job)
    except Exception as error:
        return Result.failed(error)


def run(job: Job) -> Result:
    """Work that loses points for what the fast runner may lack is tried in its real kernel too."""
    result = _run(job)
    if job.real_kernel or not result.lost or not _may_need_kernel(job, result):
        return result
    real = attempt(replace(job, real_kernel=True))
    if not real.scored:
        result.findings.append(Kind.KERNEL_FAILED.of())
    return real if real.scored and real.lost < result.lost else result


def _may_need_kernel(job: Job, result: Result) -> bool:
    if any(finding.kind is Kind.MISSING_PACKAGE for finding in result.findings):
        return any(installed_kernels.is_another_python(master.kernel) for master in job.masters)
    given = {cell["source"] for master in job.masters for cell in master.released["cells"]}
    cells = (cell for notebook in job.notebooks.values() for cell in notebook["cells"])
    own = (cell["source"] for cell in cells if is_code(cell) and cell["source"] not in given)
    return any(SPEAKS_TO_KERNEL.search(unquoted(source)) for source in own)


def _run(job: Job) -> Result:
    """As under nbgrader, the notebooks run in turn, and each finds the files of those before it."""
    result, exposed = Result(real_kernel=job.real_kernel), False
    drafts = {m.name: _draft(job, m, guess=True) for m in job.masters if m.name in job.notebooks}
    files: Files = _visible_notebooks(job, drafts) | job.files
    for master in job.masters:
        if master.name not in drafts:
            for cell in filter(is_marked, master.complete["cells"]):
                key = master.name, str(grade_id(cell))
                result.scores[key], result.answers[key] = Score(0.0, "Not handed in."), ""
                result.blank.add(key)
            continue
        tries = [_scored(job, drafts[master.name], files, exposed)]
        if drafts[master.name].guessed and tries[0][0].lost():
            tries.append(_scored(job, _draft(job, master, guess=False), files, exposed))
        scoring, left = min(tries, key=lambda pair: pair[0].lost())
        _add_plots(job, scoring, files, result)
        files, exposed = left, scoring.exposed
        _add(result, scoring)
    if any(score.parts for score in result.scores.values()):
        result.findings += job.doubts
    return result


def _draft(job: Job, master: Master, guess: bool) -> Draft:
    return repair(job.notebooks[master.name], master, bool(plan.declared(master.complete)), guess)


def _visible_notebooks(job: Job, drafts: dict[str, Draft]) -> dict[str, bytes]:
    """The notebooks without their hidden tests, if any code may open one, as `%run` does."""
    parts = (part for draft in drafts.values() for part in draft.parts if part.code)
    sources = (unquoted(p.source) if plan.declarations(p.source) else p.source for p in parts)
    modules = (data for name, data in job.files.items() if name.endswith(".py"))
    named = any("ipynb" in text or "%run" in text for text in sources)
    if not named and not any(b"ipynb" in data for data in modules):
        return {}
    return {
        f"{master.name}.ipynb": autograded.as_handed_in(drafts[master.name])
        if master.name in drafts
        else json.dumps(master.released).encode()
        for master in job.masters
    }


def _scored(job: Job, draft: Draft, files: Files, exposed: bool) -> tuple[Scoring, Files]:
    """Run a notebook. Also returns the files for the next one."""
    kernel = installed_kernels.installed(draft.master.kernel) if job.real_kernel else None
    with Session(job.sandbox, job.limits, files, job.assignment, kernel) as session:
        scoring = Scoring(draft, session, _skipped(job, draft), job.ignored_stderr, exposed)
        scoring.run()
        return scoring, files if draft.master is job.masters[-1] else session.files_left()


def _skipped(job: Job, draft: Draft) -> set[int | None]:
    if job.demos:
        return set(job.plots.get(draft.master.name, ()))
    cells = enumerate(draft.master.released["cells"] if draft.judged else ())
    return {place for place, cell in cells if demos.is_demo(cell)}


def _add_plots(job: Job, scoring: Scoring, files: Files, result: Result) -> None:
    """Fill in the demonstrations that were skipped, or else keep their plots for other jobs."""
    draft, passed = scoring.draft, (scoring.passed_check, scoring.passed_all)
    known = job.plots.get(draft.master.name, {})
    parts = [part for part in draft.parts if job.demos and demos.is_demo(draft.original(part))]
    own: dict[Part, CellRun] = {}
    if any(demos.would_differ(plot, *passed) for plot in known.values()):
        own = _scored(replace(job, plots={}), draft, files, True)[0].runs
    for part in parts:
        if plot := known.get(part.place):
            if run := plot.run if plot.needs <= scoring.passed_all else own.get(part):
                scoring.runs[part] = run
        elif part in scoring.runs and (plot := demos.of_solutions(part.source, scoring.runs[part])):
            result.plots.setdefault(draft.master.name, {})[part.place] = plot


def _add(result: Result, scoring: Scoring) -> None:
    draft, name = scoring.draft, scoring.draft.master.name
    for number, part in enumerate(draft.parts, 1):
        original, key = draft.original(part), (name, draft.name(part))
        blank = is_answer(original) and draft.is_blank(part)
        if blank:
            result.blank.add(key)
        if part in scoring.scores:
            result.scores[key] = scoring.scores[part]
        elif role(original).get("grade") and not is_test(original):
            result.scores[key] = Score(0.0, "No answer.") if blank else Score(None)
        if (run := scoring.runs.get(part)) and run.error:
            cell = grade_id(original) or f"number {number}"
            result.errors[name, cell] = f"{run.error}: {run.message}".removesuffix(": ")
    result.answers |= {(name, cell): sum for cell, sum in checksums.of_answers(draft).items()}
    result.tests |= {(name, cell): sum for cell, sum in checksums.of_tests(draft).items()}
    if _has_unread_result(scoring):
        result.findings.append(Kind.NO_RESULT.of())
    lost, obstacles = scoring.lost(), dict(scoring.session.obstacles)
    if Kind.SKIPPED_PLATFORM_LINES not in draft.mended:
        obstacles.pop(Kind.NEEDED_SKIPPED_LINE, None)
    # Whatever is not the student's own doing, and may have cost them points, needs a person.
    found = [
        finding.weighing(Weight.DOUBT) if lost and finding.weight is Weight.NOTE else finding
        for finding in (*draft.findings, *obstacles.values())
    ]
    result.findings = distinct([*result.findings, *scoring.findings, *found])
    result.lost += lost
    result.scored &= scoring.finished
    # A disk can be full, and a machine busy, through no fault of the student's.
    result.provisional |= bool(lost) and (
        Kind.DISK_LIMIT in obstacles or scoring.session.crowded_out
    )
    result.notebooks[name] = autograded.for_marker(draft, scoring.runs, scoring.scores)


def _has_unread_result(scoring: Scoring) -> bool:
    """One variable holds all the answers to an investigation, so a slip there costs everything."""
    draft, is_asked = scoring.draft, any("parts" in task for task in scoring.tasks.values())
    answers = (part for part in draft.parts if part.code and is_answer(draft.original(part)))
    is_attempted = not all(map(draft.is_blank, answers))
    is_read = any(part.answered for score in scoring.scores.values() for part in score.parts)
    return is_asked and is_attempted and not is_read and scoring.lost() > 0
