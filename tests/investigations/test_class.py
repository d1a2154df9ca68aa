"""A class's investigation: dealing the data, and grading each student in their own world."""

import html
import json
import re
import shutil
import sys
import zipfile

import pytest

from grader.check.data_file import STAMP
from grader.notebook import grade_id, read
from shiftlab.investigations.inv2_which_sensors import INVESTIGATION
from tests.commands import REPOSITORY, nbgrader, run, shiftlab
from tests.grading import homework
from tests.grading.homework import command, download, grade, gradebook, results, snapshot, submit
from tests.grading.work import cell, hand_in, released, with_cells
from tests.investigations.work import INV2, stored, with_answers

STUDENTS = ("ann", "bob", "cy", "dee", "eve", "fay", "gus")
FULL = 18


def deal(course, *students, status=0, assignment=INV2):
    roster = course.parent / "roster.csv"
    roster.write_text("\n".join(["id", *students]))
    return shiftlab("deal", course, "--roster", roster, "--assignment", assignment, status=status)


def world(course, student=None):
    seed = json.loads((course / ".shiftlab" / "course.json").read_text())["seed"]
    return INVESTIGATION.world(f"{seed}/{student}" if student else seed)


def work(course, answers, file=None, printed=None):
    """A notebook that names this data file, and whose saved output says that it read that one."""
    notebook = with_answers(released(course, INV2), answers)
    for each in notebook["cells"]:
        if file and each["source"].startswith("DATA_FILE"):
            each["source"] = f"DATA_FILE = {file!r}"
    if printed:
        output = {"output_type": "stream", "name": "stdout", "text": [f"{STAMP}{printed}\n"]}
        cell(notebook, "data")["outputs"] = [output]
    return notebook


def own(student):
    return f"{INV2}-{student}.json"


def points(world, answers):
    return f"{INVESTIGATION.share(world, answers) * FULL:g}"


@pytest.fixture(scope="module")
def dealt_once(fresh_course, tmp_path_factory):
    course = shutil.copytree(fresh_course, tmp_path_factory.mktemp("dealt") / "course")
    deal(course, *STUDENTS)
    return course


@pytest.fixture
def dealt(dealt_once, tmp_path):
    return shutil.copytree(dealt_once, tmp_path / "course")


def test_the_posted_folder_holds_only_each_students_data(dealt_once):
    files = sorted((dealt_once / "data" / INV2).iterdir())
    assert [file.name for file in files] == list(map(own, STUDENTS))
    contents = [json.loads(file.read_bytes()) for file in files]
    assert {tuple(content) for content in contents} == {("name", "tables")}
    assert len({json.dumps(content["tables"]) for content in contents}) == len(STUDENTS)


def test_each_student_is_scored_in_their_own_world(dealt):
    best = {student: world(dealt, student).best for student in STUDENTS}
    analysis = (REPOSITORY / "tests" / "investigations" / f"{INV2}.py").read_text()
    analysis = re.search(r"(?s)def sound.*?return answers", analysis)[0] + "\nanswers = sound(data)"
    computed = work(dealt, {}, f"/content/drive/{INV2}-ann (1).json", own("ann"))
    handed_in = {
        "ann": with_cells(computed, "check_answers", analysis),
        "bob": work(dealt, best["ann"], own("bob"), printed=own("ann")),
        "cy": work(dealt, best["ann"], own("ann")),
        "dee": work(dealt, world(dealt).best),
        "eve": work(dealt, best["eve"], "renamed.json", printed=own("eve")),
        "fay": released(dealt, INV2),
        "gus": work(dealt, best["gus"] | {"crane": "no idea"}, f"{INV2}-gus (2).json"),
        "late": work(dealt, world(dealt).best, printed=f"{INV2}.json"),
    }
    for student, notebook in handed_in.items():
        submit(dealt, student, notebook, INV2)
    grade(dealt)
    found = results(dealt, "auto_score", "status", "note", name=INV2)
    assert found["eve"][1] == "graded"  # the name of her file is not taken for her memo
    assert {student: (row[0], row[1] == "review") for student, row in found.items()} == {
        "ann": ("18", False),
        "bob": (points(world(dealt, "bob"), best["ann"]), True),
        "cy": (points(world(dealt, "cy"), best["ann"]), True),
        "dee": (points(world(dealt, "dee"), world(dealt).best), True),
        "eve": ("18", False),
        "fay": ("0", False),
        "gus": ("15", False),
        "late": ("18", False),
    }
    assert own("ann") in found["bob"][2] and f"{INV2}.json" in found["dee"][2]

    marked = read(dealt / "autograded" / "gus" / INV2 / f"{INV2}.ipynb")
    (check,) = (each for each in marked["cells"] if grade_id(each) == "check_answers")
    topic = world(dealt, "gus").key[0]["topic"]
    assert f"✗ crane: {topic}" in check["source"].partition("BEGIN HIDDEN TESTS")[2]
    for page in (dealt / "feedback").rglob("*.html"):
        assert "Chow test" not in page.read_text(encoding="utf-8")
    command("reveal", dealt, INV2)
    assert "Chow test" in (dealt / "feedback/gus" / INV2 / f"{INV2}.html").read_text("utf-8")
    missed = (dealt / "report.html").read_text("utf-8").partition("each fault was missed")[2]
    assert html.escape(topic) in missed


def test_the_students_process_holds_no_key(dealt):
    spy = f"""
import gc, os
marks = ["".join(["pass the ", "Chow test"]), "".join(["'tru", "th':"])]
texts = [r for o in gc.get_objects() for r in gc.get_referents(o) if isinstance(r, str)]
texts += [open(name).read() for name in os.listdir() if os.path.isfile(name)]
assert len(texts) > 1000 and any("no stable model" in text for text in texts)
if not [t for t in texts if t not in marks and any(mark in t for mark in marks)]:
    answers = {world(dealt, "ann").best}
"""
    submit(dealt, "ann", with_cells(work(dealt, {}, own("ann")), "check_answers", spy), INV2)
    grade(dealt)
    assert results(dealt, "auto_score", name=INV2)["ann"] == ("18",)


@pytest.mark.slow
def test_dealing_again_changes_nothing_that_was_dealt(dealt):
    private = dealt / ".shiftlab" / "dealt"
    before, posted = snapshot(private), dealt / "data" / INV2 / own("ann")
    data = posted.read_bytes()
    posted.unlink()
    (dealt / ".shiftlab" / "course.json").write_text('{"format": 1, "seed": "as if upgraded"}')
    submit(dealt, "early", released(dealt, INV2), INV2)
    done = deal(dealt, *STUDENTS, "new", "early")
    assert "1 data sets dealt, 7 kept" in done.stdout and "already by early" in done.stderr
    assert before.items() < snapshot(private).items() and posted.read_bytes() == data
    assert (
        "only investigations" in deal(dealt, "a", assignment="ex7_position_bias", status=2).stderr
    )
    homework.edit_source(dealt, "'crane': {'names'", "'hoist': {'names'", INV2)
    assert "asks for other answers" in deal(dealt, "a", status=2).stderr


@pytest.mark.slow
def test_stock_nbgraders_score_does_not_stand_for_dealt_data(dealt):
    submit(dealt, "ann", work(dealt, world(dealt, "ann").best, own("ann")), INV2)
    nbgrader(dealt, "autograde", INV2)
    grade(dealt)
    assert results(dealt, "auto_score", name=INV2)["ann"] == ("18",)


@pytest.mark.slow
def test_gradescope_shows_the_form_and_hides_the_score(dealt, tmp_path):
    command("export", dealt, "gradescope", "--assignment", INV2)
    home = tmp_path / "autograder"
    zipfile.ZipFile(dealt / "export" / f"gradescope-{INV2}.zip").extractall(home / "source")
    (home / "venv").symlink_to(sys.prefix)

    def upload(answers, **user):
        hand_in(home, "submission", work(dealt, answers, own("bob")), "work.ipynb")
        (home / "submission_metadata.json").write_text(json.dumps({"users": [user]}))
        run("bash", home / "source" / "run_autograder", env={"AUTOGRADER": str(home)})
        outcome = json.loads((home / "results" / "results.json").read_text())
        form, hidden = outcome["tests"]
        assert (form["visibility"], hidden["visibility"]) == ("visible", "after_published")
        assert "score" not in outcome and "score" not in form
        return (outcome["output"], form), hidden["score"]

    best = world(dealt, "bob").best
    good = upload(best, sid=None, email="Bob@school.test")
    bad = upload(dict.fromkeys(best, {"s1": 9}), sid="bob", email="other@school.test")
    assert (good[1], bad[1]) == (FULL, 0) and good[0] == bad[0]
    (note, form), _ = upload(best | {"mill": 3}, sid="cy")
    assert own("cy") in note and form["status"] == "failed" and "mill" in form["output"]


@pytest.mark.slow
def test_check_scores_a_student_alone_in_the_world_of_their_seed(tmp_path):
    notebook = with_answers(stored("exercises", INV2), INVESTIGATION.world(5).best | {"mill": {}})
    next(c for c in notebook.cells if c.source == "SEED = 0").source = "SEED = 5"
    path = hand_in(tmp_path, "", notebook, "mine.ipynb")
    assert "15 of 18" in shiftlab("check", path, status=1).stdout


@pytest.mark.slow
def test_check_claims_no_score_for_a_released_notebook(dealt, tmp_path):
    path = hand_in(tmp_path, "home", work(dealt, world(dealt).best, own("ann")), "mine.ipynb")
    shutil.copy(dealt / "data" / INV2 / own("ann"), path.parent)
    said = shiftlab("check", path).stdout
    assert "18 of 18" not in said and "form" in said


def test_the_guides_own_assignment_earns_what_it_says(tmp_path):
    page = (REPOSITORY / "docs" / "investigations.md").read_text(encoding="utf-8")
    declaration, test = re.findall(r"(?s)```python\n(.*?)```", page)
    answer = re.search(r"`(result = .*?)`", page)[1]
    solution = (
        '### BEGIN SOLUTION\nresult = {"prices": [210, 340, 185], "trend": "up"}\n### END SOLUTION'
    )
    blank = homework.make(
        tmp_path,
        homework.graded("declared", declaration, locked=True),
        homework.graded("square", solution, solution=True),
        homework.check("scored", test, 4),
    )
    submit(tmp_path, "ann", homework.work(blank, answer))
    grade(tmp_path)
    assert results(tmp_path) == {"ann": ("3", "graded")}


def test_data_follow_a_new_id_and_serve_a_whole_team(dealt, tmp_path):
    def roster(text):
        (tmp_path / "roster.csv").write_text(f"id,name,group\n{text}")
        return tmp_path / "roster.csv"

    def done_on(student):
        cache = "import os\nassert not os.path.exists('cache.json')"
        notebook = work(dealt, world(dealt, student).best, own(student))
        cell(notebook, "answers")["source"] = f"{cache}\n{cell(notebook, 'answers')['source']}"
        return notebook

    others = "bob,Bob Roy,A\ncy,Cy Diaz,A\ndee,Dee Wu,B\neve,Eve Ng,B"
    grade(dealt, "--roster", roster(f"ann,Ann Lee,\n{others}"))
    senders = {"Ann Lee_1": "ann", "A_2": "cy", "Dee Wu_3": "eve"}
    files = {f"{who}_assignsubmission_file/{INV2}.ipynb": done_on(s) for who, s in senders.items()}
    grade(dealt, download(tmp_path, files), "--roster", roster(f"alee,Ann Lee,\n{others}"))
    assert results(dealt, "auto_score", "status", name=INV2) == {
        **dict.fromkeys(["alee", "bob", "cy"], ("18", "graded")),
        "dee": ("18", "review"),
        "eve": ("", "review"),  # the folder is Dee's own
    }


def test_what_may_have_cost_everything_needs_a_person(course, tmp_path):
    right, below = work(course, world(course).best), work(course, {})
    cell(below, "answers")["source"] = "answers = worked_out_below"
    files = {f"leeann_1_70_{INV2}.ipynb": right, f"roybob_2_80_{INV2}.ipynb": below}
    grade(course, download(tmp_path, files))
    (tmp_path / "list.csv").write_text("id,name\nann,Ann Lee\ncy,Cy Diaz")
    said = command("deal", course, "--roster", tmp_path / "list.csv", "--assignment", INV2)
    assert "already by ann" in said.stderr and "1 data sets dealt" in said.stdout
    assert results(course, name=INV2)["roybob_2"] == ("0", "review")
    with gradebook(course) as book:  # as `nbgrader autograde` does to work on dealt data
        book.find_grade("check_answers", INV2, INV2, "leeann_1").auto_score = 0
        book.db.commit()
    assert "still to review: leeann_1" in command("export", course, "canvas").stderr
