"""Turn a submitted notebook into the one that the student meant to hand in.

The result has each of the master's graded and locked cells exactly once, with the teacher's text
in the locked ones. Of the student's file it keeps only sources and pasted pictures.
"""

from grader.findings import Kind
from grader.notebook import (
    Cell,
    Notebook,
    grade_id,
    is_answer,
    is_code,
    is_locked,
    is_skipped,
    is_test,
    pictures,
    role,
)
from grader.release.assignment import Master
from grader.repair import code, misplaced
from grader.repair.align import align, is_work, text
from grader.repair.draft import Draft, Part


def repair(notebook: Notebook, master: Master, judged: bool, guess: bool = True) -> Draft:
    """`judged` says that the notebook's tasks are judged outside the student's process.

    With `guess`, a later definition takes an answer's place, and all that was added to a locked
    cell runs. Either could be an experiment, so `Draft.guessed` tells whether to try without.
    """
    draft = Draft(master, judged)
    _read(draft, notebook["cells"])
    _merge_copies(draft)
    _restore_locked(draft, guess)
    _restore_missing(draft)
    misplaced.place_definitions(draft, guess)
    misplaced.place_written_answers(draft)
    _skip_platform_lines(draft)
    return draft


def _read(draft: Draft, cells: list[Cell]) -> None:
    unmarked = False
    for cell, place in zip(cells, align(cells, draft.master), strict=True):
        part = Part(cell["source"], is_code(cell), place, pictures(cell))
        original = draft.original(part)
        if part.source == original["source"]:
            part.source = original["source"]  # the same object, which caches find at once
        else:
            part.source = part.source.replace("\r\n", "\n").encode(errors="replace").decode()
        if role(original):
            unmarked |= grade_id(cell) != grade_id(original)
            if part.code != is_code(original):
                draft.note(Kind.RESTORED_CELL_TYPE, part)
                part.code = not part.code
        if place is not None or (is_work(cell) and not is_skipped(cell)):
            draft.parts.append(part)
    if unmarked:
        draft.note(Kind.RESTORED_METADATA)


def _merge_copies(draft: Draft) -> None:
    """Of cells that claim one place, one keeps it. The rest go, unless they hold other work."""
    copies: dict[int, list[Part]] = {}
    for part in draft.parts:
        if part.place is not None:
            copies.setdefault(part.place, []).append(part)
    for group in (group for group in copies.values() if len(group) > 1):
        original = draft.original(group[0])
        keeper = min(group, key=lambda part: draft.untouched(part) == is_answer(original))
        if role(original):
            draft.note(Kind.MERGED_COPIES, keeper)
        latest = text(keeper.source)
        for part in (part for part in group if part is not keeper):
            if role(original) and (draft.untouched(part) or text(part.source) == latest):
                draft.parts.remove(part)
                continue
            part.place, latest = None, text(part.source)
            if is_answer(original) and not part.code:
                keeper.source += "\n\n" + part.source
                keeper.pictures = part.pictures | keeper.pictures
                draft.parts.remove(part)


def _restore_locked(draft: Draft, guess: bool) -> None:
    """Put back the teacher's text. What the student added to it becomes a cell of their own."""
    for part in [part for part in draft.parts if is_locked(draft.original(part))]:
        original = draft.original(part)
        edited, complete = part.source, draft.master.complete["cells"][part.place]["source"]
        if not draft.untouched(part) and text(edited) != text(complete):
            draft.note(Kind.RESTORED_EDITED, part)
            if part.code:
                added, dropped = code.additions(edited, original["source"], complete)
                draft.guessed |= added != code.definitions(added)
                added = added if guess else code.definitions(added)
                if dropped:
                    draft.note(Kind.DROPPED_CODE, part)
            else:
                given = set(text(complete).split("\n"))
                added = "\n".join(line for line in text(edited).split("\n") if line not in given)
            if added:
                place = draft.parts.index(part) + (not is_test(original))  # a test may need it
                draft.parts.insert(place, Part(added, part.code, None, part.pictures))
        part.source = complete


def _restore_missing(draft: Draft) -> None:
    """Put back deleted cells, and tests that were moved above what they test."""
    lowest = len(draft.master.released["cells"])
    moved = set()
    for part in draft.parts[::-1]:
        if part.place is not None and part.place > lowest and is_test(draft.original(part)):
            moved.add(part.place)
            draft.parts.remove(part)
        elif part.place is not None and part.code and role(draft.original(part)):
            lowest = min(lowest, part.place)
    present = {part.place for part in draft.parts}
    for place, cell in enumerate(draft.master.complete["cells"]):
        if place not in present and grade_id(cell):
            earlier = (
                i for i, p in enumerate(draft.parts) if p.place is not None and p.place < place
            )
            index = max(earlier, default=-1) + 1
            while is_test(cell) and index < len(draft.parts) and draft.parts[index].place is None:
                index += 1
            draft.parts.insert(index, Part(cell["source"], is_code(cell), place))
            kind = Kind.RESTORED_MOVED if place in moved else Kind.RESTORED_DELETED
            if grade_id(cell) not in draft.master.added:
                draft.note(kind, draft.parts[index])


def _skip_platform_lines(draft: Draft) -> None:
    names: set[str] = set()
    for part in draft.parts:
        if part.code:
            before = part.source
            part.source = code.without_platform_lines(before, names)
            own = part.place is None or not is_locked(draft.original(part))
            if part.source != before and own:
                draft.note(Kind.SKIPPED_PLATFORM_LINES)
