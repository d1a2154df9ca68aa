"""One question's answers across the class, and the marks for them in nbgrader's gradebook."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import Indel

from grader.check.key import PartResult
from grader.marking.guides import read_guide
from grader.record import tables, writing
from grader.record.book import Book, Topic
from grader.record.layout import Layout, Slot
from grader.record.roll import Class, Roll
from grader.record.tables import Record
from grader.repair.align import text
from grader.report import markup
from grader.report.questions import Question, Shown, Work
from grader.report.rendering import render

NEAR = 0.8  # the share of words, in order, that two answers have in common to be pointed out
FEWEST_WORDS = 12  # shorter answers are alike by chance
MOST_WORDS, ROWS_AT_ONCE = 2_000, 500  # which bound the time and memory of that comparison
MOST_ALIKE, MOST_COMMENTS = 5, 20  # that the page offers


class Refused(Exception):
    """A request that cannot be met. The message is for the marker."""


@dataclass(frozen=True)
class Entry:
    """One student's mark for the question, as it stands."""

    student: str
    notebook: str  # the gradebook's id for their notebook
    score: float | None
    comment: str
    waits: bool


class Marking:
    def __init__(
        self, book: Book, name: str, layout: Layout, slot: Slot, question: Question
    ) -> None:
        self.book, self.name, self.layout, self.slot = book, name, layout, slot
        self.question, self.guide = question, read_guide(question.guide, slot.points)
        self.members: dict[str, list[str]] = {}  # of each group that a page has been shown

    def entries(self, class_: Class) -> dict[str, Entry]:
        """Those who have an answer to mark, or have had it marked, and whose work counts."""
        counted = {
            row.filed_as for row in Roll(self.book, class_, self.name, self.layout).to_score()
        }
        return {id: entry for id, entry in self._all_entries().items() if id in counted}

    def _all_entries(self) -> dict[str, Entry]:
        grade, comment = tables.grade, tables.comment
        joined = (
            grade.join(tables.submitted_notebook)
            .join(tables.submitted_assignment)
            .join(comment, comment.c.notebook_id == grade.c.notebook_id)
        )
        columns = tables.submitted_assignment.c.student_id, comment.c.manual_comment
        query = grade.select().add_columns(*columns).select_from(joined)
        query = query.where(
            grade.c.cell_id == self.slot.id, comment.c.cell_id == self._comment_cell
        )
        return {
            row.student_id: Entry(
                row.student_id,
                row.notebook_id,
                row.manual_score,
                row.manual_comment or "",
                row.needs_manual_grade,
            )
            for row in self.book.execute(query)
            if row.needs_manual_grade or row.manual_score is not None
        }

    def describe(self, class_: Class, with_names: bool) -> dict[str, Any]:
        """All that the page needs. Identical answers with the same mark form one group."""
        entries, same = self.entries(class_), defaultdict(list)
        answers = {student: self._answer(student) for student in entries}
        for student, entry in entries.items():
            if answers[student]:
                same[_digest(answers[student]), _version([entry])].append(entry)
        groups = {f"{digest}-{group[0].notebook}": group for (digest, _), group in same.items()}
        shown = {id: answers[group[0].student] for id, group in groups.items()}
        ids = sorted(groups)  # an order that tells nothing of whose each is
        alike = _alike([shown[id] for id in ids], self.guide.model)
        students, ticks = class_.entered, self.book.memos(Topic.TICKS)
        described = []
        for id, (others, like_model) in zip(ids, alike, strict=True):
            first = groups[id][0]
            own = self._places(ticks.get((first.student, self.name), {}))
            names = (students[e.student].name or e.student for e in groups[id] if with_names)
            described.append(
                {
                    "id": id,
                    "html": render("answer.html", cells=shown[id]),
                    "count": len(groups[id]),
                    "names": list(names),
                    "waits": any(entry.waits for entry in groups[id]),
                    "outdated": first.waits and first.score is not None,
                    "score": first.score,
                    "ticks": own if first.score == self._score(own) else [],
                    "comment": first.comment,
                    "version": _version(groups[id]),
                    "alike": others,
                    "likeModel": like_model,
                }
            )
        self.members |= {id: [entry.student for entry in group] for id, group in groups.items()}
        comments = Counter(
            line for e in entries.values() for line in e.comment.splitlines() if line
        )
        is_code = (
            any(cell.is_code for cells in shown.values() for cell in cells)
            and not self.question.is_task
        )
        model = f"````\n{self.guide.model}\n````" if is_code else self.guide.model
        return {
            "question": self.question.html,
            "model": markup.from_teacher(model),
            "items": list(map(markup.from_teacher, self.guide.items)),
            "worths": self.worths,
            "points": self.slot.points,
            "comments": [comment for comment, _ in comments.most_common(MOST_COMMENTS)],
            "answers": described,
        }

    def save(
        self, id: str, version: str, ticks: list[int], score: float | None, comment: str
    ) -> dict[str, Any]:
        """Mark a group, by its `ticks` unless a `score` is given. Also tells which still wait."""
        self.book.lock()
        entries = self._all_entries()
        group = [entries[student] for student in self.members.get(id, ()) if student in entries]
        if not group or any(not id.startswith(_digest(self._answer(e.student))) for e in group):
            raise Refused("This answer has changed since the page was loaded. Load it again.")
        if _version(group) != version:
            return {"conflict": group[0].score, "version": _version(group)}
        if score is None and not (self.worths and set(ticks) <= set(range(len(self.worths)))):
            raise Refused("Give a number of points.")
        points = self._score(ticks) if score is None else score
        if not 0 <= points <= self.slot.points:
            raise Refused(f"A mark must lie between 0 and {self.slot.points:g}.")
        for entry in group:
            self._set_score(entry, points)
            where = {"its_cell_id": self._comment_cell, "its_notebook_id": entry.notebook}
            self.book.execute(writing.UPDATE_COMMENT, where | {"manual_comment": comment or None})
            own = self.book.memo(Topic.TICKS, entry.student, self.name) or {}
            own = own | {self.slot.key: [self.guide.items[n] for n in ticks if score is None]}
            self.book.set_memo(Topic.TICKS, own, entry.student, self.name)
        self.book.commit()
        waiting = {student for student, entry in entries.items() if entry.waits}
        return {
            "score": points,
            "version": _version([Entry(e.student, "", points, comment, False) for e in group]),
            "waiting": [
                g for g, own in self.members.items() if g != id and waiting.intersection(own)
            ],
        }

    def set_worth(self, item: int, worth: float) -> int:
        """Change an item's worth, and return how many marks changed with it."""
        if not (0 <= item < len(self.worths) and math.isfinite(worth)):
            raise Refused("That is no worth for an item.")
        self.book.lock()
        entries, ticked = self._all_entries(), []
        for (student, name), own in self.book.memos(Topic.TICKS).items():
            ticks, entry = self._places(own), entries.get(student)
            # A mark that someone has since typed in the formgrader no longer follows the items.
            if name == self.name and entry and item in ticks and entry.score == self._score(ticks):
                ticked.append((entry, ticks))
        stored = self.book.memo(Topic.WORTHS, assignment=self.name) or {}
        self.book.set_memo(Topic.WORTHS, stored | {self._key(item): worth}, assignment=self.name)
        for entry, ticks in ticked:
            self._set_score(entry, self._score(ticks), entry.waits)
        self.book.commit()
        return len(ticked)

    @property
    def worths(self) -> list[float]:
        stored = self.book.memo(Topic.WORTHS, assignment=self.name) or {}
        return [stored.get(self._key(item), worth) for item, worth in enumerate(self.guide.worths)]

    def _key(self, item: int) -> str:
        """A worth that a marker has set holds until the source changes that item."""
        return f"{self.slot.key}/{self.guide.worths[item]:g}/{self.guide.items[item]}"

    def _places(self, ticked: dict[str, list[str]]) -> list[int]:
        """Ticks are stored by their items' text, since the source may reorder the items."""
        own = ticked.get(self.slot.key, ())
        return [place for place, item in enumerate(self.guide.items) if item in own]

    @property
    def _comment_cell(self) -> str:
        return self.layout.commented[self.slot.notebook, self.slot.cell]

    def _score(self, ticks: list[int]) -> float:
        worths = self.worths if ticks else []
        total = sum(worth for place, worth in enumerate(worths) if place in ticks)
        return round(min(max(total, 0), self.slot.points), 4)

    def _answer(self, student: str) -> list[Shown]:
        """Where a private key scored the work, what was true in this student's data follows."""
        cells = Work(self.book.course.autograded / student / self.name).answer(self.question)
        record = self.book.record(student, self.name) or Record()
        parts = [PartResult(**part) for own in record.parts.values() for part in own]
        truth = "\n\n".join(" ".join([f"{part.headline}.", *part.paragraphs]) for part in parts)
        return [replace(cell, truth=truth) for cell in cells[:1]] + cells[1:]

    def _set_score(self, entry: Entry, score: float, waits: bool = False) -> None:
        row = tables.grade.update().filter_by(cell_id=self.slot.id, notebook_id=entry.notebook)
        self.book.execute(row.values(manual_score=score, needs_manual_grade=waits))


def _digest(cells: list[Shown]) -> str:
    seen = [
        (text(cell.source), cell.pictures, cell.printed, cell.plots, cell.truth) for cell in cells
    ]
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:16]


def _version(group: list[Entry]) -> str:
    """Tells whether another marker has been here since."""
    marks = [(e.score and float(e.score) or 0, e.score is None, e.comment, e.waits) for e in group]
    return hashlib.sha256(ascii(marks).encode()).hexdigest()[:16]


def _alike(answers: list[list[Shown]], model: str) -> list[tuple[list[int], bool]]:
    """For each answer, the places of those that nearly match it, and whether the model does."""

    letters: dict[str, str] = {}

    def words(source: str) -> str:
        """Each word as one letter, since strings are compared fastest."""
        found = re.findall(r"\w+", source.casefold())[:MOST_WORDS]
        return "".join(letters.setdefault(word, chr(len(letters) % 0x110000)) for word in found)

    own = [words(" ".join(cell.source for cell in cells)) for cells in answers]
    choices, found = [*own, words(model)], list[tuple[list[int], bool]]()
    for start in range(0, len(own), ROWS_AT_ONCE):
        rows, scorer = own[start : start + ROWS_AT_ONCE], Indel.normalized_similarity
        for place, row in enumerate(
            process.cdist(rows, choices, scorer=scorer, score_cutoff=NEAR), start
        ):
            near = row.nonzero()[0].tolist() if len(own[place]) >= FEWEST_WORDS else []
            others = [other for other in near if other not in (place, len(own))]
            found.append((others[:MOST_ALIKE], len(own) in near))
    return found
