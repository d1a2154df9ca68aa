"""Whether a submission has to be graded, and why. What nbgrader has graded is left alone."""

import functools
import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from grader import findings
from grader.findings import Kind, Weight
from grader.limits import Settings
from grader.model import Submission, Why
from grader.notebook import grade_id, is_test
from grader.record import autograded_folder, writing
from grader.record.book import Book
from grader.record.layout import Layout
from grader.record.tables import Record
from grader.release.assignment import Assignment
from grader.release.own_data import Dealt

# The parts of a record's basis, from the one that explains a change best.
BASIS = {"work": Why.NEW_WORK, "source": Why.SOURCE, "settings": Why.SETTINGS, "filing": Why.FILING}


def of_assignment(assignment: Assignment, settings: Settings) -> dict[str, str]:
    """Digests of all that can change a score, apart from the work."""
    cells = [
        [cell["source"], cell["metadata"].get("nbgrader"), solution]
        for master in assignment.masters
        for cell, solution in zip(master.complete["cells"], master.solutions, strict=True)
    ]
    files = {name: hashlib.sha256(data).hexdigest() for name, data in assignment.files.items()}
    kernels = [master.kernel for master in assignment.masters]
    return {
        "source": _digest([cells, files]),
        "settings": _digest([repr(settings), kernels, list(assignment.editable)]),
    }


def of_work(work: Submission) -> dict[str, str]:
    filing = [repr(work.student), str(work.time), work.late, findings.to_json(work.findings)]
    return {"work": work.digest, "filing": _digest(filing)}


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Triage:
    """For one assignment. `layout` is None if the gradebook does not have it yet."""

    book: Book
    assignment: Assignment
    layout: Layout | None
    basis: dict[str, str]
    demos: bool
    dealt: Dealt

    def why(self, work: Submission, record: Record | None) -> Why | None:
        """None if its result stands. If that is nbgrader's, it is recorded as such."""
        folder = self._folder(work)
        if record and not record.by_nbgrader and autograded_folder.is_ours(folder, work):
            return self._changed(work, record) or self._unfinished(work, record)
        if self.dealt.path(work.student.id).exists():
            # nbgrader knows only the class's data, so its score for this student cannot stand.
            return (self._changed(work, record) or Why.RESTORED) if record else Why.NEW_WORK
        scores = self._scores(work)
        if scores and self.tests - scores.keys():  # one was added after nbgrader's run
            return Why.SOURCE
        if (
            scores
            and record
            and record.by_nbgrader
            and of_work(work).items() <= record.basis.items()
        ):
            return None
        is_current = scores and not self._changed_since_nbgrader(work, record)
        if is_current and not (record and _wants_back(record, work, scores)):
            self._adopt(work, record)
            return None
        return (self._changed(work, record) or Why.RESTORED) if record else Why.NEW_WORK

    @functools.cached_property
    def tests(self) -> set[str]:
        cells = ((m.name, cell) for m in self.assignment.masters for cell in m.complete["cells"])
        return {f"{name}/{grade_id(cell)}" for name, cell in cells if is_test(cell)}

    def earlier(self, work: Submission, record: Record | None) -> Record:
        """The record so far. For work that only nbgrader has seen, what a marker saw of it."""
        folder = self._folder(work)
        return record or Record(answers=autograded_folder.marked_answers(folder, self.assignment))

    def _changed(self, work: Submission, record: Record) -> Why | None:
        if not record.basis:
            return Why.UPGRADE
        now = self.basis | of_work(work)
        return next((why for part, why in BASIS.items() if now[part] != record.basis[part]), None)

    def _unfinished(self, work: Submission, record: Record) -> Why | None:
        if record.provisional:
            return Why.RETRY
        if work.notebooks and not self._submission(work):
            return Why.RESTORED
        return Why.ASKED if self.demos and not record.demos else None

    def _submission(self, work: Submission) -> Any:
        return self.layout and writing.find_submission(self.book, self.layout, work.student.id)

    def _folder(self, work: Submission) -> Path:
        return self.book.course.autograded / work.student.id / work.assignment

    def _scores(self, work: Submission) -> dict[str, float]:
        found = writing.auto_scores(self.book, self.layout, work.student.id) if self.layout else {}
        return {cell: score for cell, score in found.items() if score is not None}

    def _changed_since_nbgrader(self, work: Submission, record: Record | None) -> bool:
        folder = self._folder(work)
        graded = {path.stem for path in folder.glob("*.ipynb")}
        if record and not graded:  # nothing shows what nbgrader graded
            return not (record.by_nbgrader and record.is_of(work))
        if graded and work.notebooks.keys() - graded:
            # A notebook has come since, unless nbgrader passed over it for its name.
            is_misnamed = any(finding.kind is Kind.RENAMED for finding in work.findings)
            if not (record.is_of(work) if record else is_misnamed):
                return True
        is_newer = work.time is not None and work.time != self._submission(work).timestamp
        return is_newer or autograded_folder.holds_other_work(folder, work, self.assignment)

    def _adopt(self, work: Submission, record: Record | None) -> None:
        doubts = [finding for finding in work.findings if finding.weight is Weight.DOUBT]
        adopted = replace(
            self.earlier(work, None),
            name=work.student.name,
            lms_id=work.student.lms_id,
            late=work.late,
            findings=doubts,
            basis=self.basis | of_work(work),
            by_nbgrader=True,
            own_feedback=bool(record and record.own_feedback),
        )
        if record:  # what was marked before nbgrader's run may have changed in it
            changed = [c for c, sum in record.answers.items() if adopted.answers.get(c, sum) != sum]
            adopted.outdated = sorted({*record.outdated, *changed})
        self.book.set_record(work.student.id, work.assignment, adopted)


def _wants_back(record: Record, work: Submission, scores: dict[str, float]) -> bool:
    """Whether our result should return after nbgrader has graded the same work again.

    nbgrader makes no repairs. Where none was needed, other scores are the teacher's own choice.
    """
    if record.by_nbgrader or not record.is_of(work):
        return False
    return record.was_repaired or record.provisional or scores.items() <= record.auto_scores.items()
