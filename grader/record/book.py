"""The gradebook, with what is added to it: records, the roster and memos."""

import enum
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import URL, bindparam, select

from grader.model import Student
from grader.record import tables
from grader.record.tables import Record
from grader.release.course import FORMAT, Course
from grader.release.gradebook import open_gradebook
from grader.release.own_data import Dealt
from grader.sheets.matching import match

Owner = tuple[str, str]  # a student's id and an assignment's name


class Topic(enum.StrEnum):
    """What a memo is about. The values are stored."""

    FORMAT = "format"
    DOWNLOADS = "downloads"  # paths that must stay hidden from students' code
    ANYWAY = "anyway"  # the source that the teacher wants graded although its solutions fail
    WAITING = "waiting"  # students whose new work is not graded until the solutions pass
    REMOVED_MARKS = "removed marks"  # those of cells that have left the source
    GROUPS = "groups"  # each student's group: the roster's, or as it was for an assignment
    TEAM_WORK = "team work"  # whose work a person has chosen to count for each group
    EXTENSION = "extension"  # a student's, in seconds
    GRANTED = "granted"  # the one that was last copied into a submission, for nbgrader to see
    GRADED = (
        "graded"  # a digest of `submitted/` as it was when all of an assignment's work was graded
    )
    DATES_SET = "dates set"  # a command has, so penalties follow them even on nbgrader's work
    FORMER_IDS = "former ids"
    EXCUSED = "excused"
    DROPPED = "dropped"
    REVEALED = "revealed"
    ACCEPTED = "accepted"  # the doubts about a submission that a person has seen
    WORTHS = "worths"  # what each item of each marking guide is worth
    TICKS = "ticks"  # the items that a student has earned


def find(table: Any, *columns: str) -> Any:
    return select(table).where(*(table.c[name] == bindparam(name) for name in columns))


def update(table: Any, *columns: str) -> Any:
    """The values of these columns are given as `its_NAME`."""
    return table.update().where(*(table.c[name] == bindparam(f"its_{name}") for name in columns))


FIND_STUDENT = find(tables.student, "id")
FIND_RECORD = find(tables.record, "student", "assignment")
UPDATE_RECORD = update(tables.record, "student", "assignment")


class Book:
    """Nothing is saved until `commit`."""

    def __init__(self, course: Course, copy: URL | None = None) -> None:
        self.course = course
        self.gradebook = open_gradebook(course, copy)
        tables.added.create_all(self.gradebook.engine)
        self.db = self.gradebook.db()
        if self.memo(Topic.FORMAT) is None:
            self._upgrade()

    def _upgrade(self) -> None:
        """Format 1 listed only students with readable work among nbgrader's students."""
        records = self.records()
        entered = {student for (student, _), record in records.items() if record.readable}
        known = [Student(id, r.name, r.lms_id) for (id, _), r in records.items()] + self.roster()
        for student in known:
            if student.id not in entered:
                self.add_student(student)
        self.set_memo(Topic.FORMAT, FORMAT)
        self.commit()

    def lock(self) -> None:
        """Keep other writers out until `commit`, so that what is read now stays true."""
        self.execute(tables.memo.update().filter_by(topic=Topic.FORMAT).values(value=FORMAT))

    def connection(self) -> Any:
        """The database driver's own."""
        return self.db.connection().connection.driver_connection

    def close(self) -> None:
        self.gradebook.close()

    def commit(self) -> None:
        self.db.commit()

    def execute(self, statement: Any, rows: Any = None) -> Any:
        return None if rows == [] else self.db.connection().execute(statement, rows)

    def records(self) -> dict[Owner, Record]:
        found = self.execute(select(tables.record))
        return {(row.student, row.assignment): Record.from_json(row.details) for row in found}

    def record(self, student: str, assignment: str) -> Record | None:
        found = self.execute(FIND_RECORD, {"student": student, "assignment": assignment}).first()
        return Record.from_json(found.details) if found else None

    def set_record(self, student: str, assignment: str, record: Record) -> None:
        details = {"details": record.to_json()}
        owner = {"its_student": student, "its_assignment": assignment}
        if not self.execute(UPDATE_RECORD, owner | details).rowcount:
            owner = {"student": student, "assignment": assignment}
            self.execute(tables.record.insert(), owner | details)

    def forget_record(self, student: str, assignment: str) -> None:
        self.execute(tables.record.delete().filter_by(student=student, assignment=assignment))

    def removed_assignments(self) -> set[str]:
        """Those that were graded, and have since been removed from nbgrader's list."""
        graded = set(self.execute(select(tables.record.c.assignment).distinct()).scalars())
        return graded - set(self.execute(select(tables.assignment.c.name)).scalars())

    def notebooks(self) -> dict[str, dict[str, str]]:
        """Each assignment's notebooks with their ids, also those that have left the source."""
        query = select(tables.assignment.c.name, tables.notebook.c.name, tables.notebook.c.id)
        found = defaultdict[str, dict[str, str]](dict)
        for name, notebook, id in self.execute(query.join_from(tables.assignment, tables.notebook)):
            found[name][notebook] = id
        return found

    def students(self) -> dict[str, Student]:
        """nbgrader's list."""
        return {
            row.id: Student(
                row.id,
                " ".join(filter(None, (row.first_name, row.last_name))),
                row.lms_user_id or "",
            )
            for row in self.execute(select(tables.student))
        }

    def add_student(self, student: Student) -> None:
        """Enter a student in nbgrader's list, unless they are in it."""
        if not self.execute(FIND_STUDENT, {"id": student.id}).first():
            # The formgrader puts names into its pages as they are, as "LAST, FIRST".
            name = (student.name or student.id).replace("<", "‹").replace(">", "›")
            last, _, first = name.partition(",") if "," in name else name.rpartition(" ")[::-1]
            names = {"first_name": first.strip(), "last_name": last}
            values = {"id": student.id, "lms_user_id": student.lms_id or None}
            self.execute(tables.student.insert(), values | names)

    def remove_student_if_unused(self, id: str) -> None:
        columns = (
            tables.record.c.student,
            tables.roster.c.id,
            tables.submitted_assignment.c.student_id,
        )
        if not any(self.execute(select(column).where(column == id)).first() for column in columns):
            self.execute(tables.student.delete().filter_by(id=id))

    def dropped(self) -> set[str]:
        return self.removed() | {student for student, _ in self.memos(Topic.DROPPED)}

    def removed(self) -> set[str]:
        """Those who were in nbgrader's list, and have been removed from it with their marks."""
        known = select(tables.record.c.student).union(select(tables.roster.c.id))
        return set(self.execute(known).scalars()) - self.students().keys()

    def groups(self, assignment: str = "") -> dict[str, str]:
        """Each student's group for an assignment, or on the roster if none is named."""
        return dict(self.memo(Topic.GROUPS, assignment=assignment) or {})

    def roster(self) -> list[Student]:
        groups, rows = self.groups(), self.execute(select(tables.roster))
        return [Student(id, name, number, group=groups.get(id, "")) for id, name, number in rows]

    def dealt(self, assignment: str) -> Dealt:
        former = {student: ids for (student, _), ids in self.memos(Topic.FORMER_IDS).items()}
        return replace(self.course.dealt(assignment), former_ids=former)

    def rename(self, old: str, new: str) -> None:
        """Let what was decided about a student hold under their new id."""
        known = [
            old,
            *(self.memo(Topic.FORMER_IDS, old) or ()),
            *(self.memo(Topic.FORMER_IDS, new) or ()),
        ]
        self.set_memo(Topic.FORMER_IDS, list(dict.fromkeys(known)), new)
        for topic in (Topic.EXTENSION, Topic.EXCUSED, Topic.DROPPED):
            for (student, name), value in self.memos(topic).items():
                if student == old:
                    self.set_memo(topic, value, new, name)
                    if topic is not Topic.DROPPED:  # work may still lie under the old id
                        self.set_memo(topic, None, old, name)
        for (_, name), groups in self.memos(Topic.GROUPS).items():
            if old in groups:
                self.set_memo(Topic.GROUPS, groups | {new: groups[old]}, assignment=name)

    def set_roster(self, students: Sequence[Student]) -> None:
        before, ids = self.roster(), {student.id for student in students}
        for old, place in zip(before, match(before, students), strict=True):
            if place is not None and old.id not in ids:
                self.rename(old.id, students[place].id)
        dropped = self.removed()
        self.execute(tables.roster.delete())
        rows = [{"id": s.id, "name": s.name, "lms_id": s.lms_id} for s in students]
        self.execute(tables.roster.insert(), rows)
        self.set_memo(Topic.GROUPS, {s.id: s.group for s in students if s.group} or None)
        for student in students:
            if student.id not in dropped:
                self.add_student(student)

    def memos(self, topic: Topic) -> dict[Owner, Any]:
        found = self.execute(select(tables.memo).filter_by(topic=topic))
        return {(row.student, row.assignment): row.value for row in found}

    def memo(self, topic: Topic, student: str = "", assignment: str = "") -> Any:
        which = {"topic": topic, "student": student, "assignment": assignment}
        return self.execute(select(tables.memo.c.value).filter_by(**which)).scalar()

    def set_memo(self, topic: Topic, value: Any, student: str = "", assignment: str = "") -> None:
        """None forgets it."""
        if value != self.memo(topic, student, assignment):
            which = {"topic": topic, "student": student, "assignment": assignment}
            self.execute(tables.memo.delete().filter_by(**which))
            if value is not None:
                self.execute(tables.memo.insert(), which | {"value": value})
