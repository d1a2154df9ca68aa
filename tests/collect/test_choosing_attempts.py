import json
import random
from datetime import datetime
from pathlib import Path

import nbgrader
import pytest

from grader.notebook import MAX_VALUES, parse_submitted, read
from grader.release.assignment import Assignment, Master
from tests.collect.classroom import BLANK, LESSON, PDF, SOLVED, Desk, answer, cell, notebook

OTHER = notebook(answer="x + x")


@pytest.fixture(params=["file", "fill"])
def hand_in(request, tmp_path):
    """As a download, or straight into `submitted/`."""
    return getattr(Desk(tmp_path), request.param)


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize("name", ["Copy of ex2.ipynb", "ex1.ipynb", "work.ipynb.txt", "x.json"])
def test_a_notebook_is_known_by_its_content(hand_in, name, stripped):
    (found,) = hand_in({f"ann/{name}": notebook("ex2", stripped=stripped)}).values()
    assert (found.assignment, list(found.notebooks), found.doubts) == ("ex2", ["ex2"], [])
    assert found.repairs == [f"renamed {name} to ex2.ipynb"]


def test_a_solved_copy_beats_a_blank_one(hand_in):
    blank = notebook(solved=0, extra=["!pip install x", "# to do", ""])
    (found,) = hand_in({"ann/ex1/ex1.ipynb": blank, "ann/ex1/ex1 (1).ipynb": SOLVED}).values()
    assert (answer(found), found.doubts) == ("2 * x", [])
    assert "ex1 (1).ipynb" in found.notes[0]


def test_answers_in_new_cells_are_an_attempt(hand_in):
    moved = notebook(solved=0, extra=["def ex1_q1(x): return 2 * x"])
    (found,) = hand_in({"ann/ex1.ipynb": BLANK, "ann/b.ipynb": moved}).values()
    assert "ex1_q1" in found.notebooks["ex1"]["cells"][-1]["source"] and not found.doubts


def test_unordered_attempts_give_the_most_complete_and_a_doubt(hand_in):
    (found,) = hand_in({"ann/ex1.ipynb": notebook(solved=1), "ann/b.ipynb": OTHER}).values()
    assert answer(found) == "x + x" and "ex1.ipynb may be later" in found.doubts[0]


def test_identical_copies_are_no_doubt_and_no_rename(hand_in):
    (found,) = hand_in({"ann/a.ipynb": SOLVED + b"\n", "ann/ex1.ipynb": SOLVED}).values()
    assert found.doubts + found.repairs == []


def test_the_latest_attempted_one_counts_with_its_own_time(tmp_path):
    days = {1: SOLVED, 2: OTHER, 3: BLANK}
    files = {f"w_ann_attempt_2024-05-0{d}-10-00-00_ex1.ipynb": data for d, data in days.items()}
    (found,) = Desk(tmp_path).file(files).values()
    assert (answer(found), found.time, found.doubts) == ("x + x", datetime(2024, 5, 2, 10), [])
    assert "2024-05-02" in found.notes[0]


def test_a_broken_attempt_is_a_doubt_only_if_it_may_be_the_last(tmp_path):
    files = {"a_1_9_ex1.ipynb": SOLVED[:99], "a_1_10_ex1-1.ipynb": SOLVED}
    files |= {"b_2_11_ex1.ipynb": SOLVED, "b_2_12_ex1-1.ipynb": SOLVED[:99]}
    found = Desk(tmp_path).file(files)
    assert [(answer(s), len(s.doubts)) for s in found.values()] == [("2 * x", 0), ("2 * x", 1)]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.ipynb", SOLVED[:500], "cut short"),
        ("a.ipynb", b"", "is empty"),
        ("a.pdf", PDF, "a PDF"),
        ("a.ipynb", PDF, "a PDF"),
        ("a.html", b"<html>", "HTML export"),
        ("ex1.ipynb", LESSON, "1. A lesson"),
        ("a.py", b"x = 1", "no notebook, only"),
    ],
)
def test_unreadable_work_has_its_cause(hand_in, name, data, cause):
    (found,) = hand_in({f"ann/ex1/{name}": data}).values()
    (doubt,) = found.doubts
    assert (found.assignment, found.notebooks) == ("ex1", {}) and cause in doubt


def test_a_stranger_with_the_same_ids_is_not_the_exercise(hand_in):
    (found,) = hand_in({"ann/a.ipynb": notebook("elsewhere")}).values()
    assert (found.assignment, found.notebooks) == ("", {})


def test_an_export_or_lesson_beside_the_notebook_does_no_harm(hand_in):
    files = {"ex1.ipynb": SOLVED, "ex1.pdf": PDF, "lesson.ipynb": LESSON, "data/a.csv": b"1"}
    (found,) = hand_in({f"ann/ex1/{path}": data for path, data in files.items()}).values()
    assert (found.doubts, found.files) == ([], {"data/a.csv": b"1"})


def test_what_tells_the_assignment_of_a_pdf(tmp_path):
    desk = Desk(tmp_path)
    found = desk.file({"ann/scan.pdf": PDF, "bob/Ex 2 final.pdf": PDF, "cy/ex12.pdf": PDF})
    assert set(found) == {("ann", ""), ("bob", "ex2"), ("cy", "")}
    assert ("ann", "") not in desk.file({"ann/scan.pdf": PDF}, only="ex1")
    found = desk.file({"cy/ex12.pdf": PDF, "di/a.ipynb": SOLVED})
    assert set(found) == {("ann", "ex1"), ("bob", "ex2"), ("cy", "ex1"), ("di", "ex1")}


def test_only_never_makes_another_notebook_count(tmp_path):
    found = Desk(tmp_path).file({"ann/ex1.ipynb": notebook("ex2")}, only="ex1")
    assert not found["ann", "ex1"].notebooks and "of ex2" in found["ann", "ex1"].doubts[0]
    assert list(found["ann", "ex2"].notebooks) == ["ex2"]


def test_a_notebook_in_the_wrong_folder_goes_to_its_assignment(hand_in):
    found = hand_in({"ann/ex2/a.ipynb": SOLVED, "ann/ex1/b.ipynb": notebook("ex2")})
    assert [list(each.notebooks) for each in found.values()] == [["ex1"], ["ex2"]]
    assert all("another assignment" in each.repairs[-1] for each in found.values())


def test_twin_masters_are_told_apart_by_folder_or_name(tmp_path):
    made = Desk(tmp_path).course[0].masters[0].released
    twins = [Assignment(name, (Master(name, made, made),), {}) for name in ("first", "resit")]
    files = {"ann/resit/a.ipynb": SOLVED, "bob/resit.ipynb": SOLVED, "cy/a.ipynb": SOLVED}
    found = Desk(tmp_path, twins).file(files)
    assert not found["ann", "resit"].doubts + found["bob", "resit"].doubts
    assert "could as well be" in found["cy", "first"].doubts[0]


def test_an_assignment_of_two_notebooks(hand_in):
    files = {"ann/left.ipynb": notebook("right"), "ann/right.ipynb": notebook("left")}
    found = hand_in(files | {"bob/left.ipynb": notebook("left")})
    assert "left" in found["ann", "ps"].notebooks["left"]["cells"][0]["source"]
    assert len(found["ann", "ps"].notebooks) == 2
    assert found["bob", "ps"].notes == ["right.ipynb was not handed in"]


def test_links_are_never_followed(tmp_path):
    desk = Desk(tmp_path)
    desk.fill({"ann/ex1/ex1.ipynb": SOLVED, "bob/ex1/a.txt": b"", "../secret/key.txt": b"k"})
    (desk.submitted / "ann/ex1/data").symlink_to(tmp_path / "secret")
    (desk.submitted / "bob/ex1/ex1.ipynb").symlink_to(desk.submitted / "ann/ex1/ex1.ipynb")
    (desk.submitted / "cy").symlink_to(desk.submitted / "ann")
    found = desk.read()
    assert [bool(each.notebooks) for each in found.values()] == [True, False, False]
    assert all("link" in each.doubts[0] and not each.files for each in found.values())


def test_nbgraders_example_course_reads_as_nbgrader_reads_it(tmp_path):
    from nbgrader.utils import parse_utc

    guide = Path(nbgrader.__file__).parent / "docs/source/user_guide"
    paths = sorted(guide.glob("release/ps1/*.ipynb"))
    masters = tuple(Master(path.stem, read(path), read(path)) for path in paths)
    desk = Desk(tmp_path, [Assignment("ps1", masters, {})])
    desk.submitted = guide / "submitted"
    assert len(desk.read()) == 2
    for (student, _), found in desk.read().items():
        folder = desk.submitted / student / "ps1"
        assert found.notebooks == {
            p.stem: parse_submitted((folder / p.name).read_bytes()) for p in paths
        }
        assert found.time == parse_utc((folder / "timestamp.txt").read_text().strip())
        assert (list(found.files), found.doubts + found.repairs) == (["jupyter.png"], [])


@pytest.mark.parametrize("seed", range(10))
def test_the_choice_is_the_last_of_the_fullest_and_in_doubt_if_one_came_after(tmp_path, seed):
    rng, files, expected = random.Random(seed), {}, {}
    for user in range(1, 6):
        attempts = []
        for n in sorted(rng.sample(range(1, 2000), 4)):
            attempts.append((rng.choice([0, 1, 2]) if attempts else 1, n))
            data = notebook(answer=str(n), solved=attempts[-1][0], stripped=rng.random() < 0.5)
            files[f"lee_{user}_{n}_work-{len(attempts)}.ipynb"] = data
        best = max(attempts)[1]
        expected[user] = str(best), any(solved and n > best for solved, n in attempts)
    found = Desk(tmp_path).file(dict(rng.sample(list(files.items()), len(files))))
    assert {int(s.student.lms_id): (answer(s), bool(s.doubts)) for s in found.values()} == expected


def named_blank():
    made = json.loads(BLANK)
    made["cells"].insert(0, cell("markdown", "Name: Ann Lee"))
    return json.dumps(made).encode()


@pytest.mark.parametrize(
    "later",
    [notebook(answer="0", solved=1), named_blank(), notebook(solved=0, extra=["me = 'Ann'"])],
)
@pytest.mark.parametrize("name", ["old draft.ipynb", "ex1-1.ipynb"])
def test_a_later_file_with_fewer_answers_does_not_displace_the_complete_one(tmp_path, name, later):
    (found,) = Desk(tmp_path).file({"a_1_10_ex1.ipynb": SOLVED, f"a_1_11_{name}": later}).values()
    assert answer(found) == "2 * x" and "may be later" in found.doubts[0]


def test_two_complete_attachments_that_differ_need_a_person(tmp_path):
    files = {"a_1_10_final.ipynb": SOLVED, "a_1_11_old draft.ipynb": OTHER}
    (found,) = Desk(tmp_path).file(files).values()
    assert "final.ipynb came with it" in found.doubts[0]


@pytest.mark.parametrize("place", ['"outputs": %s', '"metadata": {"x": %s}'])
def test_a_notebook_of_countless_values_is_refused_unread(tmp_path, place):
    crowd = place % ("[" + "[]," * MAX_VALUES + "[]]")
    data = SOLVED.replace(b'"metadata": {}', crowd.encode(), 1)
    commas = SOLVED.replace(b'"metadata": {}', b'"outputs": ["%s"]' % (b"0," * MAX_VALUES), 1)
    found = Desk(tmp_path).fill({"ann/ex1/ex1.ipynb": data, "bob/ex1/ex1.ipynb": commas})
    assert "more than 4,000,000 values" in found["ann", "ex1"].doubts[0]
    assert answer(found["bob", "ex1"]) == "2 * x"


@pytest.mark.parametrize("day, is_last", [(1, False), (3, True)])
def test_a_blackboard_attempt_without_a_file_is_named(tmp_path, day, is_last):
    name = "w_ann_attempt_2024-05-0{}-10-00-00{}".format
    files = {name(2, "_a.ipynb"): SOLVED, name(2, ".txt"): b"", name(day, ".txt"): b""}
    (found,) = Desk(tmp_path).file(files).values()
    assert found.time.day == 2
    assert "holds no file" in (found.doubts if is_last else found.notes)[0]
