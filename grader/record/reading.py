"""Read one assignment's scores from the gradebook into its rows. Nothing is written."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import select

from grader.findings import TIME_IN_DOUBT, Finding, Kind
from grader.model import Mark, Row, Status, status_of
from grader.record import set_aside, tables
from grader.record.book import Book, Topic
from grader.record.lateness import Penalties
from grader.record.layout import Slot
from grader.record.roll import Roll
from grader.record.tables import Record


class Results:
    """With `settle`, late penalties are worked out anew, and `new_penalties` has those to save."""

    def __init__(self, book: Book, roll: Roll, penalties: Penalties, settle: bool) -> None:
        name, layout = roll.name, roll.layout
        self.roll, self.layout, self.penalties, self.settle = roll, layout, penalties, settle
        self.set_aside = set_aside.by_student(book, name, layout)
        self.dates_set = {id for id, own in book.memos(Topic.DATES_SET) if own == name}
        self.revealed = bool(book.memo(Topic.REVEALED, assignment=name))
        self.new_penalties: dict[str, float | None] = {}
        work, notebook = tables.submitted_assignment, tables.submitted_notebook
        joined = select(notebook, work.c.student_id, work.c.timestamp, work.c.extension)
        joined = joined.join(work).where(work.c.assignment_id == layout.id)
        self.notebooks = {(n.student_id, n.notebook_id): n for n in book.execute(joined)}

        def by_cell(table: Any, cells: list[str]) -> dict[tuple[str, str], Any]:
            found = book.execute(select(table).where(table.c.cell_id.in_(cells)))
            return {(row.notebook_id, row.cell_id): row for row in found}

        self.grades = by_cell(tables.grade, [slot.id for slot in layout.slots])
        self.comments = by_cell(tables.comment, list(layout.commented.values()))

    def scored(self, row: Row) -> Row:
        """One of the roll's own rows, with what the gradebook has for its work."""
        if not (id := row.filed_as):
            return row
        record = self.roll.records[id]
        notebooks = {name: self.notebooks.get((id, n)) for name, n in self.layout.notebooks.items()}
        findings = [Kind.MARKED_LATE.of(), *record.findings] if record.late else [*record.findings]
        marks, earned = [], dict.fromkeys(notebooks, 0.0)
        for slot in self.layout.slots if all(notebooks.values()) else ():
            marks.append(self._mark(notebooks[slot.notebook], slot, record, findings))
            earned[slot.notebook] += marks[-1].score or 0
        automatic = [mark for mark in marks if mark.automatic]
        usable = record.readable and bool(marks) and all(m.score is not None for m in automatic)
        ran = usable and all(mark.auto_score is not None for mark in automatic)
        penalty = self._penalty(id, record, notebooks, earned, findings) if usable else 0
        if aside := self.set_aside.get(id):
            findings.append(Kind.MARK_SET_ASIDE.of(cells=aside))
        has_points = self.layout.slots or not notebooks  # a renamed notebook is not there yet
        for kind, applies in {
            Kind.RESCORED: any(
                record.auto_scores.get(m.key, m.auto_score) != m.auto_score for m in automatic
            ),
            Kind.NEW_WORK_WAITS: id in self.roll.waiting,
            Kind.GRADED_BY_NBGRADER: record.by_nbgrader,
            Kind.INCOMPLETE: record.readable and has_points and not usable,
        }.items():
            if applies and not (kind is Kind.INCOMPLETE and any(f.needs_person for f in findings)):
                findings.append(kind.of())
        findings += row.findings
        return replace(
            row,
            status=status_of(findings) if record.readable else Status.UNREADABLE,
            auto_score=sum(mark.auto_score or 0 for mark in automatic) if ran else None,
            score=sum(earned.values()) - penalty if usable else None,
            late_penalty=penalty,
            marks=tuple(marks) if usable else (),
            findings=tuple(findings),
            revealed=self.revealed
            and not self._may_still_hand_in(next(iter(notebooks.values()), None)),
        )

    def _may_still_hand_in(self, notebook: Any) -> bool:
        extension = notebook and notebook.extension or timedelta()
        now = datetime.now(UTC).replace(tzinfo=None)
        return bool(self.layout.due and self.layout.due + extension > now)

    def _mark(self, notebook: Any, slot: Slot, record: Record, findings: list[Finding]) -> Mark:
        """An outdated mark stands for the time being, unless something better is known."""
        grade = self.grades[notebook.id, slot.id]
        given = grade.auto_score if grade.manual_score is None else grade.manual_score
        score = given if given is None else given + (grade.extra_credit or 0)
        texts = (self.comments[notebook.id, id].manual_comment for id in slot.answers.values())
        comment = "\n".join(filter(None, texts))
        outdated = slot.key in record.outdated and grade.needs_manual_grade
        outdated = outdated and (score != grade.auto_score or bool(comment))
        if outdated:
            kind = Kind.OUTDATED_OVERRIDE if slot.automatic else Kind.OUTDATED_MARK
            findings.append(kind.of(cell=slot.title))
            comment = ""
            if slot.automatic or slot.key in record.blank:
                score = grade.auto_score or 0.0
        elif (grade.manual_score or 0) > slot.points:
            findings.append(Kind.MARK_ABOVE_POINTS.of(cell=slot.title, points=slot.points))
        advice, mistake = record.advice.get(slot.key, ("", ""))
        scores = slot.points, score, grade.auto_score
        parts = tuple(record.parts.get(slot.key, ()))
        return Mark(
            slot.title,
            slot.automatic,
            *scores,
            advice,
            mistake,
            comment,
            bool(outdated),
            slot.key,
            parts,
        )

    def _penalty(
        self,
        student: str,
        record: Record,
        notebooks: dict[str, Any],
        earned: dict[str, float],
        findings: list[Finding],
    ) -> float:
        first, due, late = next(iter(notebooks.values())), self.layout.due, 0.0
        if due and first.timestamp:
            due += first.extension or timedelta()
            if late := max(0, (first.timestamp - due).total_seconds()):
                findings.append(Kind.LATE.of(seconds=late))
        elif due:
            findings.append(Kind.NO_TIME.of())
        total = 0.0
        for name, notebook in notebooks.items():
            penalty = notebook.late_submission_penalty
            # A penalty of nbgrader's stands, unless its ground is gone or a command has set dates.
            is_ours = not record.by_nbgrader or self.dates_set & {"", student}
            if self.settle and (is_ours or (due and first.timestamp and not late)):
                penalty = self.penalties.of(student, earned[name], late)
            if penalty != notebook.late_submission_penalty:
                self.new_penalties[notebook.id] = penalty
            total += min(penalty or 0, earned[name])
        said_late = record.late and not late and not (first.timestamp and first.extension)
        in_doubt = said_late or any(finding.kind in TIME_IN_DOUBT for finding in findings)
        if due and in_doubt and self.penalties.in_force:
            findings.append(Kind.PENALTY_UNKNOWN.of())
        return total
