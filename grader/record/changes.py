"""Which scores have changed since they were last reported, and why."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select

from grader.findings import Kind
from grader.model import Change, Row, Status, Why
from grader.record import tables
from grader.record.book import Book
from grader.record.standing import Standing

COMPARED = ("auto_score", "score", "late_penalty", "filed_as")


def remember(book: Book, rows: Sequence[Row]) -> None:
    """Take the scores that no run has reported, such as nbgrader's, as the ones to compare with."""
    known = _published(book)
    new = [row for row in rows if (row.student.id, row.assignment) not in known]
    book.execute(tables.published.insert(), [_values(row) for row in new if _is_result(row)])


def has_unreported(book: Book) -> bool:
    work, name = tables.submitted_assignment, tables.assignment.c.name
    owners = book.execute(select(work.c.student_id, name).join(tables.assignment))
    reported = {(row.filed_as, row.assignment) for row in _published(book).values()}
    return bool(set(map(tuple, owners)) - reported)


def expect(book: Book, students: Collection[str], assignment: str, why: Why) -> None:
    """Note why the scores of their work may change. It is listed even if the run is cut short."""
    table = tables.published
    theirs = table.update().where(table.c.student.in_(students) | table.c.filed_as.in_(students))
    book.execute(theirs.filter_by(assignment=assignment).values(why=why.name))


def expect_for_all(book: Book, assignment: str, why: Why) -> None:
    """The same for all work on an assignment, unless it has a reason already."""
    theirs = tables.published.update().filter_by(assignment=assignment, why=None)
    book.execute(theirs.values(why=why.name))


def follow(book: Book, old: str, new: str, assignment: str, listed: bool) -> None:
    """Compare the new id's score with the old id's. If `listed`, list the old id's loss too."""
    found = tables.published.select().filter_by(student=old, assignment=assignment)
    if row := book.execute(found).first():
        for id in (new,) if listed else (new, old):
            book.execute(tables.published.delete().filter_by(student=id, assignment=assignment))
        book.execute(tables.published.insert(), row._asdict() | {"student": new})
        expect(book, [old], assignment, Why.MOVED)


def publish(book: Book, standing: Standing) -> list[Change]:
    """List what differs from the last report. A marker's own mark is no change of the grader's."""
    before, removed, rows = _published(book), book.removed(), standing.rows
    now = {(row.student.id, row.assignment): _values(row) for row in rows if _is_result(row)}
    excused = {(r.student.id, r.assignment) for r in rows if r.status is Status.EXCUSED}
    aside = {(row.student.id, row.assignment) for row in rows if _has_mark_aside(row)}
    changes, time = [], datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    for owner, old in before.items():
        new = now.get(owner, dict.fromkeys(COMPARED))
        is_same = owner in now and all(new[name] == getattr(old, name) for name in COMPARED)
        if is_same and not old.why:
            del now[owner]
            continue
        book.execute(tables.published.delete().filter_by(student=owner[0], assignment=owner[1]))
        reasons = [Why[old.why]] if old.why else []
        if owner in standing.dropped or owner[0] in removed:
            reasons = [Why.DROPPED]
        elif owner in excused:
            reasons = [Why.EXCUSED]
        elif not reasons and new["filed_as"] != old.filed_as:
            was_shared = old.filed_as not in ("", old.student)
            reasons = [Why.TEAM if was_shared or book.groups(owner[1]) else Why.OUTSIDE]
        elif not reasons and (owner not in now or new["auto_score"] != old.auto_score):
            reasons = [Why.OUTSIDE]
        if Why.SOURCE in reasons and owner in aside and _by_hand(new) != _by_hand(old._asdict()):
            reasons.append(Why.SET_ASIDE)
        if new["score"] is not None and new["late_penalty"] != old.late_penalty:
            reasons.append(Why.PENALTY)
        scores = old.score, new["score"], old.auto_score, new["auto_score"]
        if reasons and (scores[0] != scores[1] or scores[2] != scores[3]):
            changes.append(Change(time, *owner, *scores, tuple(reasons)))
    book.execute(tables.published.insert(), list(now.values()))
    changes.sort(key=lambda change: (change.assignment, change.student))
    stored = [vars(c) | {"reasons": [why.name for why in c.reasons]} for c in changes]
    book.execute(tables.change.insert(), stored)
    return changes


def history(book: Book) -> list[Change]:
    """Every change so far, the latest run's first."""
    table = tables.change
    rows = book.execute(select(table).order_by(table.c.time.desc(), table.c.id))
    return [Change(*row[1:-1], tuple(Why[name] for name in row.reasons)) for row in rows]  # type: ignore[call-arg]


def _published(book: Book) -> dict[tuple[str, str], Any]:
    return {(row.student, row.assignment): row for row in book.execute(select(tables.published))}


def _is_result(row: Row) -> bool:
    return bool(row.assignment) and row.status not in (Status.MISSING, Status.EXCUSED)


def _has_mark_aside(row: Row) -> bool:
    return any(finding.kind is Kind.MARK_SET_ASIDE for finding in row.findings)


def _by_hand(values: dict[str, Any]) -> float:
    """What markers have added to the automatic score."""
    score, penalty, automatic = (values[n] or 0 for n in ("score", "late_penalty", "auto_score"))
    return round(score + penalty - automatic, 6)


def _values(row: Row) -> dict[str, Any]:
    scores = {name: getattr(row, name) for name in COMPARED}
    return {"student": row.student.id, "assignment": row.assignment, "why": None} | scores
