import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from grader.collect import uploads
from grader.collect.downloads import file_download
from grader.errors import InputError
from grader.model import Student
from tests.collect.classroom import COURSE, SOLVED, Desk, answer, notebook, snapshot, write, zipped

BLACKBOARD = "Week_1_ann_lee_attempt_2016-01-30-15-00-00"
FORMS = {
    "ann/ex1.ipynb": (Student("ann"), None),
    "O'Neil, José 李/ex1.ipynb": (Student("O'Neil, José 李"), None),
    "ann/ex1/ex1.ipynb": (Student("ann"), None),
    "submitted/ann/ex1/ex1.ipynb": (Student("ann"), None),
    "leeann_12_345_ex1.ipynb": (Student("leeann_12", "leeann", "12"), None),
    "leeann_LATE_12_345_ex1.ipynb": (Student("leeann_12", "leeann", "12"), None),
    "LATE_anon_x7Kq2_345_ex1.ipynb": (Student("anon_x7Kq2"), None),
    "Lee, Añn_7_assignsubmission_file_/ex1.ipynb": (Student("Lee, Añn", "Lee, Añn", "7"), None),
    "Ann Lee_7_assignsubmission_file/ex1.ipynb": (Student("Ann Lee", "Ann Lee", "7"), None),
    "Ann Lee_7_assignsubmission_file_ex1.ipynb": (Student("Ann Lee", "Ann Lee", "7"), None),
    "Participant_7_assignsubmission_file_/ex1.ipynb": (Student("anon_7", "", "7"), None),
    "Week 1_alee_attempt_2016-01-30-15-00-00_ex1.ipynb": (
        Student("alee"),
        datetime(2016, 1, 30, 15),
    ),
    "81-9 - Ann Lee - Sep 20, 2024 105 PM/ex1.ipynb": (
        Student("Ann Lee_81", "Ann Lee", "81"),
        datetime(2024, 9, 20, 13, 5),
    ),
    "81-9 - Ann Lee - Sep 2, 2024 1235 AM - ex1.ipynb": (
        Student("Ann Lee_81", "Ann Lee", "81"),
        datetime(2024, 9, 2, 0, 35),
    ),
}


@pytest.mark.parametrize("wrapper", ["", "autumn/week one/"])
@pytest.mark.parametrize("path", FORMS)
def test_each_form_gives_the_student_time_and_bytes(tmp_path, path, wrapper):
    desk, (student, time) = Desk(tmp_path), FORMS[path]
    litter = {"__MACOSX/._ex1.ipynb": b"x", f"{wrapper}.ipynb_checkpoints/a.ipynb": SOLVED}
    (found,) = desk.file({wrapper + path: SOLVED} | litter).values()
    assert (found.student, found.assignment, found.time) == (student, "ex1", time)
    assert found.late == ("LATE" in path)
    assert found.repairs + found.doubts + found.notes + desk.warnings == []
    assert (desk.submitted / student.id / "ex1/ex1.ipynb").read_bytes() == SOLVED


def test_a_folder_is_filed_like_its_zip_and_left_unchanged(tmp_path):
    files = {"class/ann/a.ipynb": SOLVED, "class/bob/b/c.ipynb": SOLVED, "class/key.ipynb": SOLVED}
    desk, folder = Desk(tmp_path), write(tmp_path / "folder", files)
    assert set(desk.file(files)) == {("ann", "ex1"), ("bob", "ex1")}
    assert desk.warnings == ["these files belong to no student: class/key.ipynb"]
    assert file_download(folder, tmp_path / "other", COURSE) == desk.warnings
    assert snapshot(tmp_path / "other") == snapshot(desk.submitted)
    assert snapshot(folder) == files


@pytest.mark.parametrize("wrapper", ["", "autumn/"])
def test_students_folders_may_lie_in_the_assignments(tmp_path, wrapper):
    files = {f"{wrapper}ex1/ann/a.ipynb": SOLVED, f"{wrapper}ex2/bob/a.pdf": b"%PDF"}
    assert set(Desk(tmp_path).file(files)) == {("ann", "ex1"), ("bob", "ex2")}


def test_a_whole_course_gives_only_its_submitted_folder(tmp_path):
    files = {
        "course/release/ex1/ex1.ipynb": SOLVED,
        "course/submitted/ann/ex1/ex1.ipynb": SOLVED,
        "course/submitted/ann/ex1/timestamp.txt": b"2015-02-02 14:58:23 America/Los_Angeles",
    }
    (found,) = Desk(tmp_path).file(files).values()
    assert (found.student.id, found.time) == ("ann", datetime(2015, 2, 2, 22, 58, 23))


def test_a_students_own_file_name_is_not_taken_for_canvas(tmp_path):
    files = {f"{student}/hw_11_22_final.ipynb": SOLVED for student in ("ann", "bob")}
    assert set(Desk(tmp_path).file(files)) == {("ann", "ex1"), ("bob", "ex1")}


def test_a_students_own_file_name_cannot_claim_to_be_a_classmates(tmp_path):
    files = {
        "bob_2_20_Ann_7_assignsubmission_file_ex1.ipynb": SOLVED,
        "cy_3_30_x_ann_attempt_2016-01-30-15-00-00_ex1.ipynb": SOLVED,
        "ann_1_10_ex1.ipynb": SOLVED,
    }
    assert {id for id, _ in Desk(tmp_path).file(files)} == {"ann_1", "bob_2", "cy_3"}


def test_nor_can_a_name_inside_a_plain_folder(tmp_path):
    files = {"ann/a.ipynb": SOLVED, "bob/x_ann_attempt_2099-01-30-15-00-00_a.ipynb": SOLVED}
    found = Desk(tmp_path).file(files)
    assert {id: each.time for (id, _), each in found.items()} == {"ann": None, "bob": None}


def test_forms_can_be_mixed_in_one_folder(tmp_path):
    paths = ["ann/a.ipynb", "bob_2_20_a.ipynb", "Cy_7_assignsubmission_file_/a.ipynb", "di/a.ipynb"]
    found = Desk(tmp_path).file({f"all/{path}": SOLVED for path in paths})
    assert {id for id, _ in found} == {"ann", "bob_2", "Cy", "di"}


def test_blackboard_user_names_may_hold_underscores(tmp_path):
    files = {f"{BLACKBOARD}_ex1.ipynb": SOLVED, f"{BLACKBOARD}.txt": b"Name: Ann Lee (ann_lee)\n"}
    (found,) = Desk(tmp_path / "b").file(files).values()
    assert (found.student, found.files) == (Student("ann_lee", "Ann Lee"), {})


def test_times_in_names_are_in_the_given_zone(tmp_path):
    desk = Desk(tmp_path)
    desk.file({"w_ann_attempt_2024-07-01-12-00-00_ex1.ipynb": SOLVED}, zone=ZoneInfo("Asia/Tokyo"))
    assert (desk.submitted / "ann/ex1/timestamp.txt").read_text().startswith("2024-07-01 03:00:00")


def test_inner_zips_are_opened_and_data_stays_beside_the_notebook(tmp_path):
    data = zipped({"rows.csv": b"1"})
    inner = {"w/ex1.ipynb": SOLVED, "w/in/a.csv": b"1", "w/data.zip": data, "w/timestamp.txt": b"1"}
    found = Desk(tmp_path).file({"ann_1_10_work.zip": zipped(inner), "bob.zip": zipped(inner)})
    assert set(found) == {("ann_1", "ex1"), ("bob", "ex1")}
    for each in found.values():
        assert (each.files, each.time) == ({"in/a.csv": b"1", "data.zip": data}, None)
        assert each.repairs + each.doubts == []


def test_a_platforms_zip_inside_the_download_is_not_one_student(tmp_path):
    inner = zipped({"ann_1_10_ex1.ipynb": SOLVED, "bob_2_20_ex1.ipynb": notebook(answer="x + x")})
    found = Desk(tmp_path).file({"submissions.zip": inner})
    assert [answer(each) for each in found.values()] == ["2 * x", "x + x"]


def test_a_single_notebook_needs_its_student_in_its_name(tmp_path):
    write(tmp_path, {"ex1.ipynb": SOLVED, "ann_1_10_ex1.ipynb": SOLVED})
    desk = Desk(tmp_path)
    with pytest.raises(InputError, match="cannot tell whose"):
        file_download(tmp_path / "ex1.ipynb", desk.submitted, COURSE)
    file_download(tmp_path / "ann_1_10_ex1.ipynb", desk.submitted, COURSE, zone=UTC)
    assert set(desk.read()) == {("ann_1", "ex1")}


def link():
    member = zipfile.ZipInfo("ann/link")
    member.external_attr = 0o120777 << 16
    return member


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../x", "leads out"),
        ("ann\\..\\..\\x", "leads out"),
        ("/x", "leads out"),
        ("C:\\x", "leads out"),
        (link(), "is a link"),
        ("a/" * 40 + "x", "nested"),
    ],
)
def test_an_unsafe_zip_is_refused_before_anything_is_written(tmp_path, name, cause):
    desk = Desk(tmp_path)
    with pytest.raises(InputError, match=cause):
        desk.file({"ann/ex1.ipynb": SOLVED, name: b"x"})
    assert not desk.submitted.exists()
    found = desk.file({"ann/ex1.ipynb": SOLVED, "bob/w.zip": zipped({name: SOLVED})})
    assert found["ann", "ex1"].notebooks and not found["bob", "ex1"].notebooks
    assert cause in found["bob", "ex1"].doubts[0]


@pytest.mark.parametrize(("limit", "cause"), [("MAX_FILES", "files"), ("MAX_TOTAL_BYTES", "GB")])
def test_a_zip_past_a_limit_is_refused(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(uploads, limit, 1)
    with pytest.raises(InputError, match=cause):
        Desk(tmp_path).file({"ann/ex1.ipynb": SOLVED, "bob/ex1.ipynb": SOLVED})


def test_a_bomb_is_refused_by_its_stated_sizes(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w") as archive:
        for n in range(20):
            archive.writestr(f"s{n}/ex1.ipynb", b"0")
            archive.filelist[-1].file_size = 90 * 2**20
    with pytest.raises(InputError, match="times its size"):
        file_download(tmp_path / "bomb.zip", tmp_path / "submitted", COURSE)


def test_one_students_excess_spoils_only_their_submission(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_BYTES", 2 * len(SOLVED))
    nested = SOLVED
    for name in ("ex1.ipynb", "a.zip", "b.zip", "c.zip", "d.zip"):
        nested = zipped({name: nested})
    files = {"big/x.ipynb": SOLVED + b" " * 10**5, "cut/x.zip": nested[:50], "deep/x.zip": nested}
    found = Desk(tmp_path).file(files | {"ann/ex1.ipynb": SOLVED})
    assert [id for (id, _), each in found.items() if each.notebooks] == ["ann"]
    for id, cause in {"big": "larger than", "cut": "not a readable zip", "deep": "nested"}.items():
        (doubt,) = found[id, "ex1"].doubts
        assert cause in doubt


def test_collecting_imports_nothing_heavy():
    code = "import sys, grader.collect.downloads, grader.collect.submitted; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "numpy", "nbformat", "nbgrader"} & set(loaded)
