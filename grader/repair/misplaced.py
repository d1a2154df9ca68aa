"""Answers that are not in their answer cells."""

import itertools
import re
from urllib.parse import quote

from grader.findings import Kind
from grader.notebook import is_answer, is_locked, is_test, role
from grader.repair import code
from grader.repair.align import defined, text
from grader.repair.draft import Draft, Part

ASSIGNED = re.compile(r"(?m)^([^\W\d]\w*) *=(?!=)")


def place_definitions(draft: Draft, override: bool) -> None:
    """Let code in another cell count. With `override`, even in place of an attempted answer."""
    given = {part for part in draft.parts if not part.code or is_locked(draft.original(part))}
    for answer in [p for p in draft.parts if p.code and is_answer(draft.original(p))]:
        stub = draft.untouched(answer)
        names = defined(draft.original(answer)["source"]) or _awaited(draft, answer)
        others = [
            p
            for p in draft.parts
            if p not in given and p is not answer and _binds(draft, p, names, stub)
        ]
        if not others:
            continue
        here = draft.parts.index(answer)
        if stub and draft.parts.index(others[-1]) < here:
            draft.parts.insert(draft.parts.index(others[0]), draft.parts.pop(here))
        elif not ((stub or override) and _define_before_tests(draft, answer, others[-1])):
            continue
        draft.note(Kind.ANSWER_ELSEWHERE, answer)


def _awaited(draft: Draft, answer: Part) -> frozenset[str]:
    """The names that a blank answer's tests use, and that no earlier cell or other task sets."""
    if not draft.untouched(answer):
        return frozenset()
    here, used = draft.parts.index(answer), set[str]()
    for part in itertools.takewhile(
        lambda p: not is_answer(draft.original(p)), draft.parts[here + 1 :]
    ):
        if is_test(draft.original(part)):
            used |= set(re.findall(r"\w+", part.source))
    taken = (p for i, p in enumerate(draft.parts) if i < here or p.place is not None)
    return frozenset(used) - {
        name for part in taken for name in (*ASSIGNED.findall(part.source), *defined(part.source))
    }


def _binds(draft: Draft, part: Part, names: frozenset[str], assigning: bool) -> bool:
    """Whether the student, and not the teacher, gives one of the names a meaning in this cell."""

    def bound(source: str) -> set[str]:
        return {*defined(source), *(ASSIGNED.findall(source) if assigning else ())}

    found = names and names & bound(part.source)
    return bool(found and found - bound(draft.original(part)["source"]))


def _define_before_tests(draft: Draft, answer: Part, late: Part) -> bool:
    """Whether tests come before the late definition. If so, they get a copy of it."""
    between = draft.parts[draft.parts.index(answer) + 1 : draft.parts.index(late)]
    tests = [part for part in between if is_test(draft.original(part))]
    names = defined(draft.original(answer)["source"])
    if not tests or any(names & defined(draft.original(part)["source"]) for part in between):
        return False  # in time already, or it belongs to a later task of the same name
    if not draft.judged:  # a judged test waits for the notebook's end anyway
        helpers = [p for p in between[between.index(tests[0]) :] if p.code and p.place is None]
        early = [code.definitions(part.source) for part in helpers]
        early.append(code.definitions(late.source) if names else late.source)
        index = draft.parts.index(tests[0])
        draft.parts[index:index] = [Part(source, True, None) for source in early if source]
        draft.guessed |= not draft.untouched(answer)
    return True


def place_written_answers(draft: Draft) -> None:
    """Copy text from new cells into the nearest written answer, if that is blank."""
    answers = {i: p for i, p in enumerate(draft.parts) if role(draft.original(p)).get("grade")}
    answers = {i: p for i, p in answers.items() if is_answer(draft.original(p))}
    blank = {i for i, p in answers.items() if draft.is_blank(p)}
    found: dict[int, list[str]] = {}
    for index, part in enumerate(draft.parts if blank else ()):
        nearest = min(answers, key=lambda i: (abs(i - index), i))
        if nearest in blank and not role(draft.original(part)):
            answer = answers[nearest]
            if answer.code and part.code and part.place is None and abs(nearest - index) == 1:
                found.setdefault(nearest, []).append("# The answer is in the next or last cell.")
            elif not answer.code and (prose := _prose(draft, part)):
                found.setdefault(nearest, []).append(_with_pictures(prose, part, answer))
    for index, texts in found.items():
        heading = [] if answers[index].code else ["*Found outside the answer cell:*"]
        answers[index].source = "\n\n".join([*heading, *texts])
        draft.note(Kind.TEXT_ELSEWHERE, answers[index])


def _with_pictures(prose: str, source: Part, answer: Part) -> str:
    """Give the answer a cell's pictures under new names, since Jupyter calls them all image.png."""
    for name, picture in source.pictures.items():
        new = f"moved-{len(answer.pictures)}"
        answer.pictures[new] = picture
        for spelling in (name, quote(name)):
            prose = prose.replace(f"attachment:{spelling}", f"attachment:{new}")
    return prose


def _prose(draft: Draft, part: Part) -> str:
    """What a student wrote in a text cell, or in a code cell that holds no code."""
    given = set(text(draft.original(part)["source"]).split("\n"))
    lines = [line for line in text(part.source).split("\n") if line not in given]
    if part.code:
        if code.statements(draft.original(part)["source"]):
            return ""  # a setting that the student was to change, such as the name of a file
        nodes = code.statements(part.source)
        if not all(isinstance(getattr(getattr(n, "value", n), "value", 0), str) for n in nodes):
            return ""
        lines = [re.sub(r"^\s*#+ ?", "", line) for line in lines]
    return "\n".join(lines).strip()
