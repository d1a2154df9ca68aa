"""Read one assignment's results from the gradebook, as rows for the reports. Nothing is written."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import select

from grader.findings import TIME_IN_DOUBT, Finding, Kind, Weight, from_json
from grader.model import Mark, Row, Status, Student, status_of
from grader.record import tables, teams
from grader.record.book import Book, Owner, Topic
from grader.record.lateness import Penalties
from grader.record.layout import Layout, Slot
from grader.record.tables import Record
from grader.sheets.matching import match, names_agree


@dataclass(frozen=True)
class Class:
    """What all assignments share."""

    records: dict[str, dict[str, Record]]  # by assignment, then by student
    roster: dict[str, Student]
    entered: dict[str, Student]  # in nbgrader's list
    penalties: Penalties
    accepted: dict[Owner, Any]
    excused: set[Owner]
    dropped: set[str]

    @classmethod
    def read(cls, book: Book) -> "Class":
        entered, records = book.students(), defaultdict[str, dict[str, Record]](dict)
        for (student, assignment), record in book.records().items():
            if student in entered:
                records[assignment][student] = record
        roster = {student.id: student for student in book.roster() if student.id in entered}
        return cls(
            records,
            roster,
            entered,
            Penalties(book.course),
            book.memos(Topic.ACCEPTED),
            set(book.memos(Topic.EXCUSED)),
            book.dropped(),
        )

    def unmatched(self) -> list[Row]:
        """The rows of files that fit no assignment."""
        rows = []
        for id, record in self.records[""].items():
            row = Row(Student(id, record.name, record.lms_id), "", Status.UNREADABLE, 0, 0)
            work = record.basis.get("work", "")
            rows.append(self.decided(replace(row, findings=tuple(record.findings), work=work)))
        return list(filter(self.is_enrolled, rows))

    def is_enrolled(self, row: Row) -> bool:
        return self.dropped.isdisjoint((row.student.id, row.listed_as))

    def decided(self, row: Row) -> Row:
        """The row after what a person has decided about it."""
        if {(row.student.id, row.assignment), (row.listed_as, row.assignment)} & self.excused:
            blank = Row(row.student, row.assignment, Status.EXCUSED, row.auto_max, row.max_score)
            return replace(
                blank, filed_as=row.filed_as, listed_as=row.listed_as, own_feedback=row.own_feedback
            )
        seen = self.accepted.get((row.filed_as or row.student.id, row.assignment))
        if not seen or seen["work"] != row.work or not row.needs_person:
            return row
        accepted = from_json(seen["findings"])
        findings = [f.weighing(Weight.NOTE) if f in accepted else f for f in row.findings]
        if any(finding.needs_person for finding in findings):
            return row
        status = status_of(findings) if row.filed_as else Status.MISSING
        status = status if row.status is Status.REVIEW else row.status
        return replace(row, status=status, findings=(*findings, Kind.ACCEPTED.of()))


class Results:
    """With `settle`, late penalties are worked out anew, and `new_penalties` has those to save."""

    def __init__(self, book: Book, class_: Class, name: str, layout: Layout, settle: bool) -> None:
        self.class_, self.name, self.layout, self.settle = class_, name, layout, settle
        self.auto_max = sum(slot.points for slot in layout.slots if slot.automatic)
        self.max_score = sum(slot.points for slot in layout.slots)
        self.waiting = set(book.memo(Topic.WAITING, assignment=name) or ())
        self.groups = book.groups(name)
        self.chosen = book.memo(Topic.TEAM_WORK, assignment=name) or {}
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

    def rows(self) -> list[Row]:
        rows = teams.shared_out(self._own_rows(), self.groups, self.chosen)
        return [self.class_.decided(row) for row in rows if self.class_.is_enrolled(row)]

    def _own_rows(self) -> Iterator[Row]:
        by_nbgrader = Record(by_nbgrader=True, own_feedback=False)
        records = {id: by_nbgrader for id, _ in self.notebooks if id in self.class_.entered}
        records |= self.class_.records[self.name]
        absent = dict(self.class_.roster) if records else {}
        listed = {id: absent.pop(id) for id in records if id in absent}
        # Work that was filed before there was a roster has ids of its own.
        others = [
            Student(id, record.name, record.lms_id)
            for id, record in records.items()
            if id not in listed and not record.is_removed
        ]
        rest = list(absent.values())
        for student, place in zip(others, match(others, rest), strict=True):
            if place is not None:
                listed[student.id] = absent.pop(rest[place].id)
        for id, record in records.items():
            row = self._row(id, record, listed.get(id))
            yield replace(row, listed_as=listed[id].id) if id in listed else row
        for student in absent.values():
            if student.id not in self.waiting:
                yield replace(
                    self._missing(student, Kind.NOTHING_HANDED_IN.of()), listed_as=student.id
                )

    def _missing(self, student: Student, *findings: Finding) -> Row:
        maxima = self.auto_max, self.max_score
        return Row(student, self.name, Status.MISSING, *maxima, findings=findings)

    def _row(self, id: str, record: Record, listed: Student | None) -> Row:
        student = self._student(id, record, listed)
        if record.is_removed:
            return replace(
                self._missing(student, *record.findings), own_feedback=record.own_feedback
            )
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
        for kind, applies in {
            Kind.NOT_ON_ROSTER: self.class_.roster and not listed,
            Kind.RESCORED: any(
                record.auto_scores.get(m.key, m.auto_score) != m.auto_score for m in automatic
            ),
            Kind.NEW_WORK_WAITS: id in self.waiting,
            Kind.GRADED_BY_NBGRADER: record.by_nbgrader,
            Kind.INCOMPLETE: record.readable and self.layout.slots and not usable,
        }.items():
            if applies and not (kind is Kind.INCOMPLETE and any(f.needs_person for f in findings)):
                findings.append(kind.of())
        if listed and _is_misnamed(id, record, listed):
            findings.append(Kind.NAME_DIFFERS.of(sent=record.name, listed=listed.name))
        if self.groups and not listed and id not in self.groups:  # such as a group that was renamed
            findings = [
                f.weighing(Weight.DOUBT) if f.kind is Kind.NOT_ON_ROSTER else f for f in findings
            ]
        return Row(
            student,
            self.name,
            status_of(findings) if record.readable else Status.UNREADABLE,
            self.auto_max,
            self.max_score,
            sum(mark.auto_score or 0 for mark in automatic) if ran else None,
            sum(earned.values()) - penalty if usable else None,
            penalty,
            tuple(marks) if usable else (),
            tuple(findings),
            record.own_feedback,
            filed_as=id,
            work=record.basis.get("work", ""),
            source=record.basis.get("source", ""),
            revealed=self.revealed
            and not self._may_still_hand_in(next(iter(notebooks.values()), None)),
        )

    def _may_still_hand_in(self, notebook: Any) -> bool:
        extension = notebook and notebook.extension or timedelta()
        now = datetime.now(UTC).replace(tzinfo=None)
        return bool(self.layout.due and self.layout.due + extension > now)

    def _student(self, id: str, record: Record, listed: Student | None) -> Student:
        known = (
            listed or (self.class_.entered.get(id) if record.by_nbgrader else None) or Student(id)
        )
        if _is_misnamed(id, record, known):
            return Student(id, known.name, known.lms_id or record.lms_id)
        return Student(id, record.name or known.name, record.lms_id or known.lms_id)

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
                penalty = self.class_.penalties.of(student, earned[name], late)
            if penalty != notebook.late_submission_penalty:
                self.new_penalties[notebook.id] = penalty
            total += min(penalty or 0, earned[name])
        said_late = record.late and not late and not (first.timestamp and first.extension)
        in_doubt = said_late or any(finding.kind in TIME_IN_DOUBT for finding in findings)
        if due and in_doubt and self.class_.penalties.in_force:
            findings.append(Kind.PENALTY_UNKNOWN.of())
        return total


def _is_misnamed(id: str, record: Record, known: Student) -> bool:
    """Whether the work came under another name than its id now has."""
    return known.id == id and not names_agree(record.name, known.name)
