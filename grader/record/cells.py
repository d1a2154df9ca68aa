"""Bring the gradebook's cells in line with an assignment's source, keeping the marks."""

import re
from typing import Any

from nbgrader import api, utils
from nbgrader.nbgraderformat import ValidationError

from grader.errors import InputError
from grader.model import Why
from grader.notebook import Cell, grade_id, is_answer, is_marked, role
from grader.record import changes, set_aside
from grader.record.book import Book, Topic
from grader.release import steps
from grader.release.assignment import Assignment, Master

AUTOTEST = re.compile(r"(?m)^\s*#+ *(?:HASHED )?AUTOTEST")
BY_HAND = {api.Grade: ("manual_score", "extra_credit"), api.Comment: ("manual_comment",)}


def fill_generated_tests(book: Book, assignment: Assignment) -> None:
    """Replace AUTOTEST lines with the tests that `generate_assignment` made of them."""
    for master in assignment.masters:
        for cell in _kept_cells(master):
            if "AUTOTEST" in cell["source"] and AUTOTEST.search(cell["source"]):
                try:
                    names = str(grade_id(cell)), master.name, assignment.name
                    cell["source"] = book.gradebook.find_source_cell(*names).source
                except api.MissingEntry:
                    cause = f"{master.name} has AUTOTEST lines: run generate_assignment first"
                    raise InputError(cause) from None
                role(cell)["checksum"] = utils.compute_checksum(cell)


def save(book: Book, assignment: Assignment) -> None:
    """nbgrader refuses to add or remove a cell once work has been graded, so that is done here."""
    stored = book.gradebook.update_or_create_assignment(assignment.name)
    notebooks = {notebook.name: notebook for notebook in stored.notebooks}
    for master in assignment.masters:
        if _matches(master, notebooks.get(master.name)):
            continue
        where = {"notebook": master.name, "assignment": assignment.name}
        try:
            steps.apply(("CheckCellMetadata",), master.complete, book.course.config)
            if master.name in notebooks and notebooks[master.name].submissions:
                _add_and_remove(book, assignment.name, master, notebooks[master.name])
                changes.expect_for_all(book, assignment.name, Why.SOURCE)  # nbgrader's work too
            book.commit()
            where["db_url"] = book.gradebook.engine.url
            steps.apply(("SaveCells",), master.complete, book.course.config, nbgrader=where)
        except (RuntimeError, ValueError, ValidationError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"source/{assignment.name}/{master.name}.ipynb: {cause}") from None


def _kept_cells(master: Master) -> list[Cell]:
    """The cells whose source nbgrader keeps in the gradebook."""
    return [c for c in master.complete["cells"] if "checksum" in role(c) or role(c).get("task")]


def _wanted(master: Master) -> dict[type, dict[str | None, Cell]]:
    """The cells of each of the gradebook's kinds, by grade id."""
    kept = {grade_id(cell): cell for cell in _kept_cells(master)}
    flags = {api.GradeCell: "grade", api.SolutionCell: "solution", api.TaskCell: "task"}
    return {api.SourceCell: kept} | {
        kind: {name: cell for name, cell in kept.items() if role(cell).get(flag)}
        for kind, flag in flags.items()
    }


def _matches(master: Master, stored: api.Notebook | None) -> bool:
    """Whether the gradebook has this notebook's cells and points."""
    if stored is None:
        return False
    cells = _kept_cells(master)
    sources = {cell.name: cell.source for cell in stored.source_cells}
    points = {cell.name: cell.max_score for cell in stored.grade_cells + stored.task_cells}
    return (
        sources == {grade_id(cell): cell["source"] for cell in cells}
        and points == {grade_id(cell): role(cell)["points"] for cell in cells if is_marked(cell)}
        and {c.name for c in stored.solution_cells} == {grade_id(c) for c in cells if is_answer(c)}
    )


def _add_and_remove(book: Book, assignment: str, master: Master, notebook: api.Notebook) -> None:
    """What markers gave for a removed cell is set aside, and comes back if the cell does."""
    aside = dict(book.memo(Topic.REMOVED_MARKS, assignment=assignment) or {})
    for kind, wanted in _wanted(master).items():
        stored = {c.name: c for c in book.db.query(kind).filter_by(notebook_id=notebook.id)}
        for name in stored.keys() - wanted.keys():
            cell = stored[name]
            for row in [*getattr(cell, "grades", ()), *getattr(cell, "comments", ())]:
                given = {column: getattr(row, column) for column in BY_HAND[type(row)]}
                if any(value is not None for value in given.values()):
                    if isinstance(row, api.Grade):
                        given["needs_manual_grade"] = row.needs_manual_grade
                    aside[set_aside.key(type(row), row.notebook_id, name)] = given
                book.db.delete(row)
            book.db.delete(cell)
        for name in wanted.keys() - stored.keys():
            _add(book, kind, wanted[name], notebook, aside)
    book.set_memo(Topic.REMOVED_MARKS, aside or None, assignment=assignment)


def _add(book: Book, kind: type, cell: Cell, notebook: api.Notebook, aside: dict[str, Any]) -> None:
    facts = {"cell_type": cell["cell_type"], "max_score": role(cell).get("points")}
    columns = {column: value for column, value in facts.items() if column in kind.__table__.c}  # type: ignore[attr-defined]
    book.db.add(new := kind(name=grade_id(cell), notebook=notebook, **columns))
    rows = {api.GradeCell: [api.Grade], api.SolutionCell: [api.Comment], api.TaskCell: [*BY_HAND]}
    for row in rows.get(kind, ()):
        for submitted in notebook.submissions:
            given = aside.pop(set_aside.key(row, submitted.id, new.name), {})
            book.db.add(row(cell=new, notebook=submitted, **given))
