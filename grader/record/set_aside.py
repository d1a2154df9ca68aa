"""Marks whose cell or notebook has left the source. They count again if it comes back."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Select, select, union

from grader.errors import InputError
from grader.record import tables
from grader.record.book import Book, Topic
from grader.record.layout import Layout
from grader.release.assignment import Assignment


def key(kind: type, submitted_notebook: str, cell: str) -> str:
    """Under which a removed cell's grade or comment is stored."""
    return f"{kind.__name__}/{submitted_notebook}/{cell}"


def by_student(book: Book, name: str, layout: Layout) -> dict[str, list[str]]:
    """The cells and notebooks whose marks or comments do not count for the time being."""
    cells = defaultdict(set)
    for stored in book.memo(Topic.REMOVED_MARKS, assignment=name) or ():
        _, notebook, cell = stored.split("/", 2)
        cells[notebook].add(cell)
    own = select(tables.notebook.c.id).filter_by(assignment_id=layout.id)
    gone = set(book.execute(own).scalars()) - set(layout.notebooks.values())
    marked = _marked(book, gone)
    if not (cells or marked):
        return {}
    work, submitted = tables.submitted_assignment, tables.submitted_notebook
    query = select(submitted.c.id, work.c.student_id, tables.notebook.c.name)
    query = query.select_from(
        submitted.join(work).join(tables.notebook, tables.notebook.c.id == submitted.c.notebook_id)
    )
    found = defaultdict[str, list[str]](list)
    for id, student, notebook in book.execute(query.where(work.c.assignment_id == layout.id)):
        found[student] += [f"{notebook}.ipynb"] if id in marked else []
        found[student] += (f"{notebook}/{cell}" for cell in sorted(cells[id]))
    return dict(found)


def refuse_renamed_notebooks(book: Book, assignments: Iterable[Assignment]) -> None:
    """Marks belong to a notebook's name, so all of them would stay behind."""
    stored = book.notebooks()
    for assignment in assignments:
        ids, names = stored[assignment.name], {master.name for master in assignment.masters}
        for old in ids.keys() - names if names - ids.keys() else ():
            if _marked(book, {ids[old]}):
                raise InputError(
                    f"source/{assignment.name}/{old}.ipynb has been marked, and now has another "
                    "name. Give it its name back"
                )


def _marked(book: Book, notebooks: set[str]) -> set[str]:
    """The ids of those submissions of these notebooks to which a marker has given anything."""
    if not notebooks:
        return set()
    submitted, grade, comment = tables.submitted_notebook, tables.grade.c, tables.comment.c
    given: list[Select[Any]] = [
        select(grade.notebook_id).where(
            grade.manual_score.is_not(None) | (grade.extra_credit != 0)
        ),
        select(comment.notebook_id).where(comment.manual_comment != ""),
    ]
    own = select(submitted.c.id).where(submitted.c.notebook_id.in_(notebooks))
    return set(book.execute(own.where(submitted.c.id.in_(union(*given)))).scalars())
