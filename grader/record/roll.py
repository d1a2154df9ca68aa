"""Who has a row in an assignment, and whose work counts for each of them. No score is read."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import select

from grader.collect import store
from grader.findings import Finding, Kind, Weight, from_json
from grader.model import Row, Status, Student, status_of
from grader.record import tables, teams
from grader.record.book import Book, Owner, Topic
from grader.record.layout import Layout
from grader.record.tables import Record
from grader.sheets.matching import match, names_agree


@dataclass(frozen=True)
class Class:
    """What all assignments share."""

    submitted: Path
    records: dict[str, dict[str, Record]]  # by assignment, then by student
    roster: dict[str, Student]
    entered: dict[str, Student]  # in nbgrader's list
    accepted: dict[Owner, Any]
    excused: set[Owner]
    dropped: set[str]

    @classmethod
    def read(cls, book: Book, submitted: Path) -> "Class":
        entered, records = book.students(), defaultdict[str, dict[str, Record]](dict)
        for (student, assignment), record in book.records().items():
            if student in entered:
                records[assignment][student] = record
        roster = {student.id: student for student in book.roster() if student.id in entered}
        return cls(
            submitted,
            records,
            roster,
            entered,
            book.memos(Topic.ACCEPTED),
            set(book.memos(Topic.EXCUSED)),
            book.dropped(),
        )

    def unmatched(self) -> Iterator[Row]:
        """The rows of files that fit no assignment."""
        for id, record in self.records[""].items():
            row = Row(Student(id, record.name, record.lms_id), "", Status.UNREADABLE, 0, 0)
            yield replace(row, findings=tuple(record.findings), work=record.basis.get("work", ""))

    def is_enrolled(self, row: Row) -> bool:
        return self.dropped.isdisjoint((row.student.id, row.listed_as))

    def is_excused(self, row: Row) -> bool:
        return any((id, row.assignment) in self.excused for id in (row.student.id, row.listed_as))

    def decided(self, row: Row) -> Row:
        """The row after what a person has decided about it."""
        if self.is_excused(row):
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


class Roll:
    """One assignment's students, the dropped and the excused among them."""

    def __init__(self, book: Book, class_: Class, name: str, layout: Layout) -> None:
        self.class_, self.name, self.layout = class_, name, layout
        self.auto_max = sum(slot.points for slot in layout.slots if slot.automatic)
        self.max_score = sum(slot.points for slot in layout.slots)
        self.waiting = set(book.memo(Topic.WAITING, assignment=name) or ())
        self.groups = book.groups(name)
        work = tables.submitted_assignment
        graded = book.execute(select(work.c.student_id).filter_by(assignment_id=layout.id))
        self.records = dict(class_.records[name])  # in the order of their first grading
        for id in sorted(set(graded.scalars()) & class_.entered.keys() - self.records.keys()):
            self.records[id] = Record(by_nbgrader=True, own_feedback=False)
        chosen = book.memo(Topic.TEAM_WORK, assignment=name) or {}
        reported = tables.published.c
        shared = select(reported.filed_as).where(reported.student != reported.filed_as)
        shared_before = set(book.execute(shared.filter_by(assignment=name)).scalars())
        self.evidence = teams.Evidence(self.groups, chosen, self._moodle_numbers, shared_before)

    def own_rows(self) -> Iterator[Row]:
        """Each student with what they themselves handed in. The findings are about whose it is."""
        absent = dict(self.class_.roster) if self.records else {}
        listed = {id: absent.pop(id) for id in self.records if id in absent}
        # Work that was filed before there was a roster has ids of its own.
        others = [
            Student(id, record.name, record.lms_id)
            for id, record in self.records.items()
            if id not in listed and not record.is_removed
        ]
        rest = list(absent.values())
        for student, place in zip(others, match(others, rest), strict=True):
            if place is not None:
                listed[student.id] = absent.pop(rest[place].id)
        for id, record in self.records.items():
            yield self._row(id, record, listed.get(id))
        for student in absent.values():
            if student.id not in self.waiting:
                yield self._missing(student, student.id, [Kind.NOTHING_HANDED_IN.of()])

    def shared_out(self, rows: Iterable[Row]) -> list[Row]:
        """These own rows, with each team's work given to all of its members."""
        return teams.shared_out(rows, self.evidence)

    def to_score(self) -> list[Row]:
        """The rows of those who are neither dropped nor excused, with the work that counts."""
        rows = filter(self.class_.is_enrolled, self.shared_out(self.own_rows()))
        return [row for row in rows if not self.class_.is_excused(row)]

    def _missing(self, student: Student, listed_as: str, findings: list[Finding]) -> Row:
        row = Row(student, self.name, Status.MISSING, self.auto_max, self.max_score)
        return replace(row, findings=tuple(findings), listed_as=listed_as)

    def _row(self, id: str, record: Record, listed: Student | None) -> Row:
        student, listed_as = self._student(id, record, listed), listed.id if listed else ""
        if record.is_removed:
            row = self._missing(student, listed_as, record.findings)
            return replace(row, own_feedback=record.own_feedback)
        findings = tuple(self._about_sender(id, record, listed))
        return Row(
            student,
            self.name,
            status_of(findings),
            self.auto_max,
            self.max_score,
            findings=findings,
            own_feedback=record.own_feedback,
            filed_as=id,
            listed_as=listed_as,
            work=record.basis.get("work", ""),
            source=record.basis.get("source", ""),
        )

    def _student(self, id: str, record: Record, listed: Student | None) -> Student:
        known = (
            listed or (self.class_.entered.get(id) if record.by_nbgrader else None) or Student(id)
        )
        if _is_misnamed(id, record, known):
            return Student(id, known.name, known.lms_id or record.lms_id)
        return Student(id, record.name or known.name, record.lms_id or known.lms_id)

    def _about_sender(self, id: str, record: Record, listed: Student | None) -> Iterator[Finding]:
        if self.class_.roster and not listed:
            may_be_a_team = self.groups and id not in self.groups
            yield Kind.NOT_ON_ROSTER.of().weighing(Weight.DOUBT if may_be_a_team else Weight.NOTE)
        if listed and _is_misnamed(id, record, listed):
            yield Kind.NAME_DIFFERS.of(sent=record.name, listed=listed.name)
        if id in self._moodle_numbers:
            bearers = self._by_number[record.lms_id] & self._moodle_numbers.keys()
            if others := sorted(bearers - {id}):
                yield Kind.SAME_NUMBER.of(others=others)

    @functools.cached_property
    def _by_number(self) -> dict[str, set[str]]:
        """The ids of the work that came with each of a platform's numbers."""
        ids = defaultdict(set)
        for id, record in self.records.items():
            if record.lms_id and not record.is_removed:
                ids[record.lms_id].add(id)
        return ids

    @functools.cached_property
    def _moodle_numbers(self) -> dict[str, str]:
        """For work from Moodle, by its id. A receipt is read only if that can change a row."""
        return {
            id: number
            for number, ids in self._by_number.items()
            for id in (ids if self.groups or len(ids) > 1 else ())
            if store.receipt_or_blank(self.class_.submitted / id / self.name).platform == "moodle"
        }


def _is_misnamed(id: str, record: Record, known: Student) -> bool:
    """Whether the work came under another name than its id now has."""
    return known.id == id and not names_agree(record.name, known.name)
