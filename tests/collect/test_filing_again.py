import itertools
import json
from datetime import datetime
from pathlib import Path

import pytest

from grader.collect.downloads import file_download
from grader.errors import InputError
from grader.model import Student
from tests.collect.classroom import (
    BLANK,
    COURSE,
    PDF,
    SOLVED,
    Desk,
    answer,
    notebook,
    saved,
    snapshot,
)

OTHER, EX2 = notebook(answer="x + x"), notebook("ex2")


def moodle(name, number, file="ex1.ipynb"):
    return f"{name}_{number}_assignsubmission_file_/{file}"


def test_filing_twice_changes_nothing(tmp_path):
    desk = Desk(tmp_path)
    files = {"a_LATE_1_10_b.ipynb": SOLVED, "b_2_11_b.pdf": PDF, "c_3_12_b.zip": b"PK"}
    first, before = desk.file(files), snapshot(desk.submitted)
    assert (desk.file(files), snapshot(desk.submitted)) == (first, before)
    assert file_download(desk.submitted, desk.submitted, COURSE) == []


def test_new_work_replaces_old_and_the_old_is_kept(tmp_path):
    desk = Desk(tmp_path)
    old = desk.fill({"ann/ex1/mine.ipynb": SOLVED, "ann/ex1/a.csv": b"1"})["ann", "ex1"]
    new = desk.file({"ann/ex1.ipynb": OTHER})["ann", "ex1"]
    assert (answer(new), new.files, new.doubts) == ("x + x", {}, []) and new.digest != old.digest
    assert snapshot(desk.submitted / "ann/.replaced/ex1-1") == {"mine.ipynb": SOLVED, "a.csv": b"1"}


@pytest.mark.parametrize("data", [BLANK, SOLVED[:99]])
def test_a_resubmission_without_answers_shows_no_stale_work(tmp_path, data):
    desk = Desk(tmp_path)
    desk.file({"ann/ex1.ipynb": SOLVED})
    for _ in range(2):
        found = desk.file({"ann/ex1.ipynb": data})["ann", "ex1"]
        assert "return 2 * x" not in str(found.notebooks) and "had more answers" in found.doubts[-1]


@pytest.mark.parametrize(
    "form", ["a_1_{}_ex1.ipynb", "w_a_attempt_2024-05-{}-10-00-00_ex1.ipynb", "a/ex1/ex1.ipynb"]
)
def test_downloads_give_the_same_in_any_order(tmp_path, form):
    for n, order in enumerate(itertools.permutations([11, 12, 13])):
        desk = Desk(tmp_path / str(n))
        for day in order:
            stamp = {"a/ex1/timestamp.txt": b"2024-05-%d 10:00 UTC" % day} if "/" in form else {}
            (found,) = desk.file({form.format(day): notebook(answer=day)} | stamp).values()
        assert answer(found) == "13"


def test_last_weeks_notebook_handed_in_again_displaces_nothing(tmp_path):
    desk = Desk(tmp_path)
    desk.file({"a_1_10_ex1.ipynb": SOLVED})
    classmates = {f"b_{n}_2{n}_ex2.ipynb": EX2 for n in range(2, 6)}
    found = desk.file(classmates | {"a_LATE_1_30_ex1.ipynb": OTHER})
    assert (answer(found["a_1", "ex1"]), found["a_1", "ex1"].late) == ("2 * x", False)
    assert "a notebook of ex1" in found["a_1", "ex2"].doubts[0]
    assert "a_1/ex1" in desk.warnings[0]


def test_a_fix_by_hand_outlasts_the_same_download(tmp_path):
    desk, files = Desk(tmp_path), {"a_LATE_1_10_ex1.pdf": PDF}
    desk.file(files)
    desk.fill({"a_1/ex1/sent by mail.ipynb": SOLVED})
    found = desk.file(files)["a_1", "ex1"]
    assert (answer(found), found.doubts, found.late) == ("2 * x", [], True)


def test_a_kill_at_any_step_leaves_old_or_new_work(tmp_path, monkeypatch):
    steps = itertools.count()

    def dying(operation):
        def act(*arguments, **options):
            if next(steps) == 0:
                raise KeyboardInterrupt
            return operation(*arguments, **options)

        return act

    new = {"w_a_attempt_2024-05-02-10-00-00_ex1.ipynb": OTHER}
    states = [("2 * x", datetime(2024, 5, 1, 10)), ("x + x", datetime(2024, 5, 2, 10))]
    seen = set()
    for last in range(12):
        desk = Desk(tmp_path / str(last))
        desk.file({"w_a_attempt_2024-05-01-10-00-00_ex1.ipynb": SOLVED})
        steps = itertools.count(-last)
        with monkeypatch.context() as patch:
            for name in ("write_bytes", "rename", "replace", "mkdir"):
                patch.setattr(Path, name, dying(getattr(Path, name)))
            try:
                desk.file(new)
            except KeyboardInterrupt:
                (found,) = desk.read().values()
                seen.add(states.index((answer(found), found.time)))
        assert [answer(found) for found in desk.file(new).values()] == ["x + x"]
        assert SOLVED in snapshot(desk.submitted).values()
    assert seen == {0, 1}


def test_a_receipt_of_a_later_format_is_refused_and_a_damaged_one_doubted(tmp_path):
    desk = Desk(tmp_path)
    desk.file({"ann/ex1.ipynb": SOLVED})
    assert "damaged" in desk.fill({"ann/ex1/.receipt.json": b"{"})["ann", "ex1"].doubts[0]
    assert not desk.file({"ann/ex1.ipynb": SOLVED})["ann", "ex1"].doubts
    with pytest.raises(InputError, match="newer version"):
        desk.fill({"ann/ex1/.receipt.json": json.dumps({"format": 99}).encode()})


def test_ids_that_differ_in_case_or_unsafe_letters_stay_apart(tmp_path):
    desk, names = Desk(tmp_path), ["ann", "Ann", "a:b", "a*b", "a_b", "nul", "x" * 300]
    for batch in (names[:1], names, names[::-1], names[1:3]):
        found = desk.file({f"{name}/a.ipynb": notebook(answer=repr(name)) for name in batch})
    assert sorted(map(answer, found.values())) == sorted(map(repr, names))
    assert len({id.casefold() for id, _ in found}) == len(names)
    assert answer(found["ann", "ex1"]) == "'ann'" and answer(found["a_b", "ex1"]) == "'a_b'"


def test_moodle_ids_last_and_each_assignment_keeps_its_number(tmp_path):
    desk = Desk(tmp_path)
    desk.file({moodle("Ann Lee", 7): SOLVED})
    found = desk.file({moodle("Ann Lee", 58): EX2})
    assert [each.student for each in found.values()] == [
        Student("Ann Lee", "Ann Lee", number) for number in ("7", "58")
    ]


@pytest.mark.parametrize("roster", [[], [Student("alee", "Ann Lee")]])
@pytest.mark.parametrize("batches", [[[7, 8]], [[7], [7, 8]], [[8], [7], [7, 8]], [[7, 8], [8]]])
def test_namesakes_are_never_merged_and_keep_their_ids(tmp_path, batches, roster):
    desk, ids = Desk(tmp_path), {}
    for batch in batches:
        found = desk.file({moodle("Ann Lee", n): notebook(answer=n) for n in batch}, roster=roster)
        for each in found.values():
            assert ids.setdefault(answer(each), each.student.id) == each.student.id
    assert sorted(answer(each) for each in found.values()) == ["7", "8"]


@pytest.mark.parametrize(
    "path",
    [
        "alee/a.ipynb",
        "Ann Lee/a.ipynb",
        "someone_12_34_a.ipynb",
        moodle("Lee, Ann", 99),
        "w_alee_attempt_2024-05-01-10-00-00_a.ipynb",
        "81-9 - alee Ann Lee - Sep 20, 2024 105 PM/a.ipynb",
        "81-9 - Ann Lee - Sep 20, 2024 105 PM/a.ipynb",
    ],
)
def test_a_roster_match_gives_the_rosters_id(tmp_path, path):
    roster = [Student("alee", "Ann Lee", "12"), Student("bob", "Bob Roy", "99")]
    (found,) = Desk(tmp_path).file({path: SOLVED}, roster=roster).values()
    assert (found.student.id, found.student.name) == ("alee", "Ann Lee")


def test_a_roster_given_later_takes_the_filed_work_along(tmp_path):
    desk = Desk(tmp_path)
    desk.file({"leeann_12_34_ex1.ipynb": SOLVED})
    found = desk.file({"leeann_12_35_ex2.ipynb": EX2}, roster=[Student("alee", "Ann Lee")])
    assert set(found) == {("alee", "ex1"), ("alee", "ex2")}
    assert set(desk.file({"leeann_12_36_ex2.ipynb": EX2})) == set(found)


def test_a_roster_given_later_finds_moodles_student_by_name(tmp_path):
    desk = Desk(tmp_path)
    desk.file({moodle("Ann Lee", 7): SOLVED})
    found = desk.file({moodle("Ann Lee", 58): EX2}, roster=[Student("alee", "Ann Lee")])
    assert set(found) == {("alee", "ex1"), ("alee", "ex2")}


def test_times_come_from_the_sheet_and_may_be_corrected(tmp_path):
    desk, sheet = Desk(tmp_path), tmp_path / "times.csv"
    files = {"leeann_12_34_ex1.ipynb": SOLVED, "roybob_13_35_ex1.ipynb": SOLVED}
    assert desk.file(files)["leeann_12", "ex1"].time is None
    for student, day in [("12", 9), ("Ann Lee", 8), ("leeann_12", 7)]:
        sheet.write_text(f"student,time\n{student},2024-05-0{day} 10:00\n")
        assert desk.file(files, times=sheet)["leeann_12", "ex1"].time == datetime(2024, 5, day, 10)
        assert desk.warnings == [f"{sheet} has no time for: roybob"]
    assert desk.file(files)["leeann_12", "ex1"].time == datetime(2024, 5, 7, 10)


@pytest.mark.parametrize("path", ["Ann Lee/ex1.ipynb", moodle("Ann Lee", 7)])
@pytest.mark.parametrize("again", ["plain", "roster", "times"])
def test_bytes_that_were_replaced_do_not_win_again(tmp_path, path, again):
    desk, sheet = Desk(tmp_path), saved(tmp_path, "student,time\nAnn Lee,2024-05-09 10:00\n")
    options = {"roster": {"roster": [Student("alee", "Ann Lee")]}, "times": {"times": sheet}}
    desk.file({path: OTHER})
    desk.file({path: SOLVED})
    for _ in range(2):
        (found,) = desk.file({path: OTHER}, **options.get(again, {})).values()
        assert (answer(found), found.doubts) == ("2 * x", [])
        assert "kept the filed work" in desk.warnings[0]


def test_replaced_bytes_in_a_new_download_need_a_person(tmp_path):
    desk = Desk(tmp_path)
    for files in ({"ann/a.ipynb": OTHER}, {"ann/a.ipynb": SOLVED}):
        desk.file(files)
    found = desk.file({"ann/a.ipynb": OTHER, "bob/a.ipynb": SOLVED})["ann", "ex1"]
    assert answer(found) == "2 * x" and "earlier submission again" in found.doubts[0]


def test_a_student_may_go_back_to_earlier_bytes_if_the_platform_shows_it(tmp_path):
    desk = Desk(tmp_path)
    for number, data in enumerate([OTHER, SOLVED, OTHER], 10):
        (found,) = desk.file({f"a_1_{number}_ex1.ipynb": data}).values()
    assert (answer(found), found.doubts) == ("x + x", [])


def test_a_resubmission_with_fewer_answers_needs_a_person(tmp_path):
    desk = Desk(tmp_path)
    desk.file({"a_1_10_ex1.ipynb": SOLVED})
    (found,) = desk.file({"a_1_11_ex1.ipynb": notebook(answer="x + x", solved=1)}).values()
    assert answer(found) == "x + x" and "had more answers" in found.doubts[0]


def test_work_that_the_teacher_moved_stays_moved_and_sheds_its_senders_name(tmp_path):
    desk, files = Desk(tmp_path), {"leeann_12_34_ex1.ipynb": SOLVED}
    desk.file(files)
    (desk.submitted / "leeann_12").rename(desk.submitted / "bob")
    assert [each.student for each in desk.file(files).values()] == [Student("bob")]
    assert ("leeann_12", "ex2") in desk.file({"leeann_12_35_ex2.ipynb": EX2})


@pytest.mark.parametrize("step", [1, -1])
def test_notebooks_that_came_in_different_downloads_need_a_person(tmp_path, step):
    desk = Desk(tmp_path)
    downloads = [{"a_1_10_a.ipynb": notebook("right")}, {"a_1_11_a.ipynb": notebook("left")}]
    for files in downloads[::step] * 2:
        (found,) = desk.file(files).values()
    assert list(found.notebooks) == ["left"] and "more answers in right" in found.doubts[0]
    assert len(list(desk.submitted.glob("a_1/.replaced/*/right.ipynb"))) == 1
