"""The rows that need a person: the evidence, the choices, and carrying a choice out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from grader import findings, sentences
from grader.collect import store
from grader.collect.attempts import Attempt, Work, sort_work
from grader.collect.filing import ABOUT_CHOICE, as_chosen, with_notebook
from grader.collect.recognise import Catalogue
from grader.collect.submitted import ABOUT_SENDER
from grader.collect.uploads import digest, in_folder, read_all, stamped
from grader.findings import Kind
from grader.marking.answers import Refused
from grader.model import Row, Status
from grader.office import Office
from grader.record import tables, writing
from grader.record.book import Topic
from grader.record.layout import read_layout
from grader.report.questions import MAX_SHOWN
from grader.report.rendering import render

OUTDATED = (Kind.OUTDATED_MARK, Kind.OUTDATED_OVERRIDE)
MOST_SHOWN = 50  # the queue shows the rest as these are decided
Found = tuple[Attempt, Work, store.Receipt]  # an attempt, and the submission that it is part of


@dataclass(frozen=True)
class Choice:
    label: str
    act: Callable[[], None]
    evidence: str = ""
    regrade: bool = False


def queue(office: Office) -> dict[str, Any]:
    rows = office.rows()
    waiting = list(
        {(r.filed_as or r.student.id, r.assignment): r for r in rows if r.needs_person}.values()
    )
    cases = [
        {
            "student": row.student.id,
            "name": row.student.name,
            "assignment": row.assignment,
            "doubts": _doubts(row),
            "html": render(
                "results.html",
                row=replace(row, revealed=True, findings=()),
                sections=office.feedback[row.assignment].sections(replace(row, revealed=True))
                if row.marks
                else [],
            ),
            "choices": [
                {"label": c.label, "evidence": c.evidence} for c in _choices(office, row, rows)
            ],
        }
        for row in waiting[:MOST_SHOWN]
    ]
    return {"cases": cases, "count": len(waiting)}


def decide(office: Office, student: str, assignment: str, doubts: list[str], label: str) -> bool:
    """Carry out a choice, and tell whether the assignment now needs grading."""
    rows = office.rows()
    for row in rows:
        if (row.student.id, row.assignment, _doubts(row)) == (student, assignment, doubts):
            for choice in (c for c in _choices(office, row, rows) if c.label == label):
                choice.act()
                office.book.commit()
                return choice.regrade
    raise Refused("This case has changed since the page was loaded. Look at it again.")


def _doubts(row: Row) -> list[str]:
    return [sentences.for_teacher([finding]) for finding in row.findings if finding.needs_person]


def _choices(office: Office, row: Row, rows: Sequence[Row]) -> list[Choice]:
    kinds = {finding.kind for finding in row.findings if finding.needs_person}
    choices = [Choice("Accept it as it is", lambda: _accept(office, row))]
    if kinds & set(OUTDATED):
        choices = [
            Choice("Keep the earlier marks", lambda: _settle_marks(office, row, keep=True)),
            Choice("Clear them", lambda: _settle_marks(office, row, keep=False)),
        ]
    if row.filed_as and (kinds & set(ABOUT_CHOICE) or row.status is Status.UNREADABLE):
        folder = office.submitted / row.filed_as / row.assignment
        attempts = list(_attempts(folder, Catalogue(office.assignments)))
        choices += _lacking_notebooks(folder, attempts, row)
        choices += _other_attempts(folder, attempts, row)
    if kinds & set(ABOUT_SENDER):
        named = [
            id for f in row.findings if f.kind is Kind.MAY_BE_LISTED for id in f.facts["listed"]
        ]
        free = [r.student for r in rows if r.assignment == row.assignment and not r.filed_as]
        for student in [s for s in free if s.id in named] or free:
            label = f"It is the work of {student.name} ({student.id})"
            choices.append(Choice(label, partial(_reassign, office, row, student.id), regrade=True))
    for team in (finding.facts for finding in row.findings if finding.kind is Kind.TEAM_UNCLEAR):
        scores = {r.filed_as: r.score for r in rows if r.assignment == row.assignment}
        for id in team["ids"]:
            label = f"Count {id}'s work for the team ({sentences.score(scores.get(id))})"
            choice = {team["team"]: [id, team["works"]]}
            choices.append(Choice(label, partial(_count_for_team, office, row.assignment, choice)))
    return choices


def _count_for_team(office: Office, assignment: str, choice: dict[str, Any]) -> None:
    chosen = office.book.memo(Topic.TEAM_WORK, assignment=assignment) or {}
    office.book.set_memo(Topic.TEAM_WORK, chosen | choice, assignment=assignment)


def _accept(office: Office, row: Row) -> None:
    seen = {
        "work": row.work,
        "findings": findings.to_json(f for f in row.findings if f.needs_person),
    }
    office.book.set_memo(Topic.ACCEPTED, seen, row.filed_as or row.student.id, row.assignment)


def _settle_marks(office: Office, row: Row, keep: bool) -> None:
    book, assignment = office.book, next(a for a in office.assignments if a.name == row.assignment)
    layout = read_layout(book, assignment)
    assert layout
    submission = writing.find_submission(book, layout, row.filed_as)
    outdated = {mark.key: mark for mark in row.marks if mark.outdated}
    for slot in (slot for slot in layout.slots if slot.key in outdated):
        owner = {"notebook_id": layout.notebooks[slot.notebook], "assignment_id": submission.id}
        notebook = book.execute(writing.FIND_NOTEBOOK, owner).one().id
        cleared = {"manual_score": None, "extra_credit": None}
        cleared |= {"needs_manual_grade": outdated[slot.key].auto_score is None}  # type: ignore[dict-item]
        grade = tables.grade.update().filter_by(cell_id=slot.id, notebook_id=notebook)
        book.execute(grade.values({"needs_manual_grade": False} if keep else cleared))
        for cell in () if keep else slot.answers.values():
            where = {"its_cell_id": cell, "its_notebook_id": notebook}
            book.execute(writing.UPDATE_COMMENT, where | {"manual_comment": None})


def _other_attempts(folder: Path, attempts: list[Found], row: Row) -> list[Choice]:
    order, choices = store.receipt_or_blank(folder).order, dict[str, Choice]()
    for attempt, work, its_receipt in attempts:
        if attempt not in [*list(work.chosen.values())[:1], *work.rivals]:
            continue  # the first notebook stands for the whole submission
        files, receipt = as_chosen(attempt, work.contents, its_receipt)
        originals = receipt.originals | its_receipt.originals
        # With the folder's own order, grading the same download again does not undo the choice.
        receipt = replace(
            receipt, originals=originals, attachment=its_receipt.attachment, order=order
        )
        label = f"Grade attempt {len(choices) + 2}: {originals[attempt.known.master.name]}"
        if receipt.digest != row.work:
            choices.setdefault(receipt.digest, _filing(label, attempt, folder, files, receipt))
    return list(choices.values())


def _lacking_notebooks(folder: Path, attempts: list[Found], row: Row) -> list[Choice]:
    """An assignment's notebooks may have come in different downloads."""
    filed = next((work for _, work, _ in attempts if digest(work.contents) == row.work), None)
    choices: dict[str, Choice] = {}
    for attempt, work, _ in attempts:
        if filed and attempt.known.master.name not in filed.chosen:
            beside = work.files | filed.contents
            files, receipt = with_notebook(attempt, beside, store.receipt_or_blank(folder))
            label = f"Add {attempt.upload.name}"
            choices.setdefault(label, _filing(label, attempt, folder, files, receipt))
    return list(choices.values())


def _filing(
    label: str, attempt: Attempt, folder: Path, files: dict[str, bytes], receipt: store.Receipt
) -> Choice:
    """The choice to put these files in the folder, with the attempt's answers as its evidence."""
    time = attempt.upload.time
    when = f" of {time:%Y-%m-%d %H:%M} UTC" if time else ""
    return Choice(
        f"{label}{when}, with {attempt.answered} answered",
        partial(store.put, folder, files, receipt),
        "\n\n".join(sorted(attempt.answers))[:MAX_SHOWN],
        regrade=True,
    )


def _attempts(folder: Path, catalogue: Catalogue) -> Iterator[Found]:
    """Those in the folder, and then those on the shelf."""
    for place in [folder, *reversed(store.retired(folder))]:
        for work in sort_work(read_all(stamped(in_folder(place))), catalogue):
            if work.assignment == folder.name:
                for attempt in [*work.chosen.values(), *work.rivals]:
                    yield attempt, work, store.receipt_or_blank(place)


def _reassign(office: Office, row: Row, student: str) -> None:
    folder = office.submitted / row.filed_as / row.assignment
    receipt = store.receipt_or_blank(folder)
    found = [finding for finding in receipt.findings if finding.kind not in ABOUT_SENDER]
    store.amend(folder, replace(receipt, name="", findings=found, confirmed=True))
    office.move(row.filed_as, student, row.assignment, by_hand=True)
    store.move(folder, office.submitted / student / row.assignment)
