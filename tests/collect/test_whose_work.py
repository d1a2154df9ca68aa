"""Work goes to a student only when the evidence agrees."""

from datetime import datetime

import pytest

from grader.errors import InputError
from grader.model import Row, Status, Student
from grader.platforms import canvas, moodle
from tests.collect.classroom import CANVAS, MOODLE, SOLVED, Desk, answer, notebook, saved

FORMS = {
    "moodle": lambda name, n, file: f"{name}_{n}_assignsubmission_file_/{file}",
    "canvas": lambda name, n, file: f"{''.join(name.lower().split()[::-1])}_{n}_9{n}_{file}",
    "brightspace": lambda name, n, file: f"{n}-9 - {name} - Sep 20, 2024 105 PM/{file}",
}


def owners(found):
    return {answer(each): each.student.id for each in found.values()}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_platforms_number_is_not_a_rosters_id(tmp_path, form):
    roster = [Student("1", "Ann Lee"), Student("2", "Bob Roy")]
    files = {
        form("Ann Lee", 2, "a.ipynb"): notebook(answer="ann"),
        form("Bob Roy", 1, "a.ipynb"): notebook(answer="bob"),
    }
    sheet = saved(tmp_path, "student,time\n1,2024-05-01 10:00\n2,2024-05-02 10:00\n")
    found = Desk(tmp_path).file(files, roster=roster, times=sheet)
    assert owners(found) == {"ann": "1", "bob": "2"}
    assert found["1", "ex1"].time < found["2", "ex1"].time or form is FORMS["brightspace"]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_nor_does_it_give_a_stranger_a_listed_students_place(tmp_path, form):
    found = Desk(tmp_path).file(
        {form("Cy Diaz", 1, "a.ipynb"): SOLVED}, roster=[Student("1", "Ann")]
    )
    assert ("1", "ex1") not in found


def test_a_number_that_the_names_contradict_needs_a_person(tmp_path):
    roster = [Student("alee", "Ann Lee", "12"), Student("broy", "Bob Roy", "13")]
    files = {"roybob_12_1_a.ipynb": SOLVED, "smithann_13_2_a.ipynb": SOLVED}
    found = Desk(tmp_path).file(files, roster=roster)
    assert ("alee", "ex1") not in found and "may be broy" in found["roybob_12", "ex1"].doubts[0]
    found = Desk(tmp_path / "b").file({"smithann_12_2_a.ipynb": SOLVED}, roster=roster)
    assert "the platform calls this student smithann" in found["alee", "ex1"].doubts[0]


@pytest.mark.parametrize("roster", [[], [Student("lw", "Li Wei")]])
@pytest.mark.parametrize("other", ["Wei Li", "Iwe Il", "Liw Ei"])
def test_names_of_the_same_letters_are_two_students(tmp_path, roster, other):
    desk = Desk(tmp_path)
    desk.file({FORMS["moodle"]("Li Wei", 7, "a.ipynb"): SOLVED}, roster=roster)
    found = desk.file({FORMS["moodle"](other, 58, "a.ipynb"): notebook("ex2")}, roster=roster)
    assert len({student for student, _ in found}) == 2


def test_canvas_names_that_fit_two_listed_students_need_a_person(tmp_path):
    roster = [Student("lw", "Li Wei"), Student("wl", "Wei Li")]
    (found,) = Desk(tmp_path).file({"liwei_5_6_a.ipynb": SOLVED}, roster=roster).values()
    assert (found.student.id, found.doubts) == ("liwei_5", ["liwei may be lw; wl on the roster"])


def test_a_roster_may_put_every_family_name_first(tmp_path):
    names = ["Ann Lee", "Bob van Roy", "Cy Diaz", "Li Wei", "Wei Li"]
    roster = [Student(f"s{n}", " ".join(name.split(" ", 1)[::-1])) for n, name in enumerate(names)]
    files = {FORMS["moodle"](x, 10 + n, "a.ipynb"): notebook(answer=n) for n, x in enumerate(names)}
    assert owners(Desk(tmp_path).file(files, roster=roster)) == {f"{n}": f"s{n}" for n in range(5)}


@pytest.mark.parametrize("roster", [[], [Student("bob@example.org", "Bob Roy", "8")]])
def test_a_teams_number_is_not_a_participants(tmp_path, roster):
    sheet = saved(tmp_path, MOODLE)
    files = {"Team A_7_assignsubmission_file/a.ipynb": SOLVED, "Team B_8_assignsubmission_file/a.ipynb": SOLVED}  # fmt: skip
    found = Desk(tmp_path).file(files, roster=roster, times=sheet).values()
    assert [(each.student.id, each.time) for each in found] == [("Team A", None), ("Team B", None)]
    rows = [Row(each.student, "ex1", Status.GRADED, 2, 2, 2, 2) for each in found]
    data, warnings = moodle.export(rows, sheet)
    assert data.decode().count(",100,") == 0 and "Team A; Team B" in warnings[0]


def test_an_export_does_not_take_an_id_for_a_number(tmp_path):
    rows = [Row(Student("13", "Cy Diaz"), "ex1", Status.GRADED, 2, 2, 2, 2)]
    data, warnings = canvas.export(rows, saved(tmp_path, CANVAS), None)
    assert "broy,A,\r\n" in data.decode() and "not exported" in warnings[0]
    rows = [Row(Student("8", "Cy Diaz"), "ex1", Status.GRADED, 2, 2, 2, 2)]
    assert "not exported" in moodle.export(rows, saved(tmp_path, MOODLE))[1][0]


@pytest.mark.parametrize(
    "spelt",
    [
        "{:02} January 2027 0105 PM",
        "{} January, 2027 105 PM",
        "Jan {}, 2027 1305",
        "January {}, 2027 1:05 PM",
        "{} janvier 2027 1305",
        "{} de enero de 2027 0105 p. m.",
        "2027-01-{:02} 1305",
    ],
)
def test_brightspace_attempts_in_any_spelling_are_one_students(tmp_path, spelt):
    files = {f"1234-5678 - Lee Ann - {spelt.format(d)}/a.ipynb": notebook(answer=d) for d in (9, 1)}
    (found,) = Desk(tmp_path).file(files).values()
    assert (found.student.id, answer(found)) == ("Lee Ann_1234", "9")
    assert found.time == datetime(2027, 1, 9, 13, 5)


def brightspace(name, date):
    return f"{len(name)}-9 - {name} - {date} 1305/a.ipynb"


def test_other_names_settle_the_order_of_a_brightspace_date(tmp_path):
    files = {brightspace("Ann", "01-02-2024"): SOLVED, brightspace("Cy", "31-01-2024"): SOLVED}
    assert Desk(tmp_path).file(files)["Ann_3", "ex1"].time == datetime(2024, 2, 1, 13, 5)


def test_an_unclear_brightspace_date_is_no_time_until_a_sheet_gives_one(tmp_path):
    desk = Desk(tmp_path)
    files = {brightspace("Ann", "01-02-2024"): SOLVED, brightspace("Cy", "Feb 3, 2024"): SOLVED}
    ann, cy = desk.file(files).values()
    assert (ann.time, cy.time) == (None, datetime(2024, 2, 3, 13, 5))
    assert "01-02-2024" in ann.notes[0] and "--times" in desk.warnings[0]
    for options in ({"times": saved(tmp_path, "student,time\nAnn,2024-02-01 13:05")}, {}):
        ann = desk.file(files, **options)["Ann_3", "ex1"]
        assert ann.time == datetime(2024, 2, 1, 13, 5) and "01-02-2024" not in str(ann.notes)
        assert not desk.warnings


@pytest.mark.parametrize("together", [True, False])
def test_attempts_that_unclear_dates_leave_in_no_order_need_a_person(tmp_path, together):
    desk = Desk(tmp_path)
    first, second = (
        {brightspace("Ann", f"0{n}-0{3 - n}-2024"): notebook(answer=n)} for n in (1, 2)
    )
    for files in [first | second] if together else [first, second, second]:
        (found,) = desk.file(files).values()
    assert "later" in found.doubts[0]


@pytest.mark.parametrize("day, doubts", [("01-02-2024", 0), ("02-01-2024", 1)])
def test_so_does_a_module_that_came_with_another_such_attempt(tmp_path, day, doubts):
    module = brightspace("Ann", day).rpartition("/")[0] + "/mine.py"
    files = {brightspace("Ann", "01-02-2024"): SOLVED, module: b"x = 1"}
    (found,) = Desk(tmp_path).file(files).values()
    assert ["mine.py" in doubt for doubt in found.doubts] == [True] * doubts


def blackboard(title, *users):
    name = "{}_{}_attempt_2024-10-01-13-05-00_a.ipynb"
    return {name.format(title, user): notebook(answer=user) for user in users}


@pytest.mark.parametrize(
    "title, users, listed",
    [
        ("HW 1_ Squares", ["a_lee", "a_roy", "lee"], []),
        ("HW", ["a_lee", "cy"], ["lee"]),
        ("ex1", ["a_lee", "b_roy"], []),
        ("ex1", ["a_lee"], ["a_lee"]),
        ("ex1_2", ["alee", "broy"], ["alee", "broy"]),
        ("Week_1", ["a_lee", "a_roy"], ["lee", "a_lee", "a_roy"]),
        ("Week_1", ["lee", "roy", "new"], ["lee", "roy"]),
    ],
)
def test_blackboard_user_names_are_told_from_the_title(tmp_path, title, users, listed):
    found = Desk(tmp_path).file(blackboard(title, *users), roster=list(map(Student, listed)))
    assert owners(found) == {user: user for user in users}


@pytest.mark.parametrize("users", [["a_lee", "a_roy"], ["a_lee"]])
def test_blackboard_user_names_that_could_be_cut_elsewhere_stop_the_run(tmp_path, users):
    desk = Desk(tmp_path)
    desk.file(blackboard("HW 1_ Squares", "lee"))
    with pytest.raises(InputError, match="a_lee; lee.*--roster"):
        desk.file(blackboard("HW 1_ Squares", *users))
    assert owners(desk.read()) == {"lee": "lee"}


@pytest.mark.parametrize(
    "title, users, listed",
    [("Homework 1", ["a_lee"], ["lee", "b_roy"]), ("ex1_2", ["alee", "broy"], [])],
)
def test_one_listed_ending_or_an_assignments_name_is_not_enough(tmp_path, title, users, listed):
    with pytest.raises(InputError, match="could be any of"):
        Desk(tmp_path).file(blackboard(title, *users), roster=list(map(Student, listed)))


def test_one_student_spelt_in_two_ways_in_a_sheet_of_times_is_refused(tmp_path):
    sheet = saved(tmp_path, "student,time\nann,2024-05-01 10:00\nANN,2024-05-09 10:00\n")
    with pytest.raises(InputError, match="line 3: 'ANN' may be 'ann'"):
        Desk(tmp_path).file({"ann/a.ipynb": SOLVED}, times=sheet)
