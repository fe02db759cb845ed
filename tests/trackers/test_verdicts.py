import click
import pytest

from labelkit import InputError
from labelkit.cli.tracker_options import tracker_options
from labelkit.trackers import KEYWORDS, TrackerOptions
from tests.support.tracker_cases import load


@pytest.fixture
def read(tmp_path):
    def load_lines(*lines, **options):
        (tmp_path / "issues.csv").write_text("\n".join(lines), "utf-8")
        return load(issues=tmp_path / "issues.csv", **options)

    return load_lines


def fixed(found):
    return [issue.key for issue in found.issues if issue.is_fixed_bug]


def test_a_fixed_bug_by_its_usual_names_in_any_letter_case(read):
    found = read(
        "key,type,resolution,status",
        "a-1, bug ,FIXED,closed",
        "A-2,Defect,Done,Done",
        "A-3,Bug,Duplicate,Closed",
        "A-4,Bug,Fixed,Reopened",
        "A-5,Improvement,Fixed,Closed",
        "A-6,Bug,,Closed",
    )
    assert fixed(found) == ["A-1", "A-2"]
    assert found.summary["resolutions_not_taken_as_fixed"] == {"Duplicate": 1, "Fixed": 1}


def test_a_file_is_filtered_on_the_fields_that_it_has_and_the_rest_are_reported(read):
    found = read("Key,Status", "A-1,Closed", "A-2,Open")
    assert fixed(found) == ["A-1"]
    assert found.summary["missing_fields"] == {"type": 2, "resolution": 2, "created": 2}
    assert len(read("Key", "A-1").warnings) == 2


def test_other_names_are_listed_and_can_then_be_given(read):
    lines = ("Key,Type,Resolution", "A-1,Virhe,Tehtyä", "A-2,Työ,Tehtyä", "A-3,Virhe,Toisto")
    with pytest.raises(InputError, match=r"Virhe \(2\), Työ \(1\).*--bug-types"):
        read(*lines)
    with pytest.raises(InputError, match=r"Tehtyä \(1\), Toisto \(1\).*--fixed-resolutions"):
        read(*lines, bug_types="virhe")
    found = read(*lines, bug_types="virhe, Vika", fixed_resolutions=["TEHTYÄ"])
    assert fixed(found) == ["A-1"]
    assert found.warnings == ("No issue matches vika of --bug-types.",)


def test_a_workflow_without_resolutions_can_name_its_last_status(read):
    lines = ("Key,Type,Resolution,Status", "A-1,Bug,,Shipped", "A-2,Bug,,Open")
    assert fixed(read(*lines, fixed_resolutions="Shipped")) == ["A-1"]


def test_a_sub_task_counts_as_its_bug(read):
    found = read(
        "Key,Id,Parent id,Type,Resolution",
        "A-1,11,,Bug,Fixed",
        "A-2,12,11.0,Sub-task,Done",
        "A-3,13,,Bug,Won't Fix",
        "A-4,14,13,Sub-task,Fixed",
        "A-5,15,,Epic,",
        "A-6,16,15,Bug,Fixed",
        "A-7,17,99,Sub-task,Fixed",
    )
    assert {issue.key: issue.bug for issue in found.issues if issue.is_fixed_bug} == {
        "A-1": "A-1",
        "A-2": "A-1",
        "A-6": "A-6",
    }
    assert (found.summary["fixed_bugs"], found.summary["sub_tasks_without_their_parent"]) == (2, 1)
    assert "sub-tasks A-7 were not read" in found.warnings[0]


@pytest.mark.parametrize("parent", ["a-1", "10000", "10000.0", "10.000", "10,000.00", "10 000"])
def test_a_parent_is_named_by_key_or_by_id_however_a_spreadsheet_writes_it(read, parent):
    found = read("Key;Issue id;Parent;Type", "A-1;10000;;Bug", f"A-2;10001;{parent};Sub-task")
    assert found.issues[1].bug == "A-1"


def test_saved_verdicts_hold_until_other_names_are_given(read, tmp_path):
    saved = tmp_path / "issues.json"
    saved.write_bytes(
        read("Key,Type,Resolution", "A-1,Crash,Fixed", "A-2,Bug,Fixed", bug_types="Crash").dump()
    )
    assert fixed(load(issues=saved)) == ["A-1"]
    assert fixed(load(issues=saved, bug_types="Bug")) == ["A-2"]


def test_no_source_gives_no_issues_but_names_without_a_source_are_a_mistake():
    assert load().issues == ()
    with pytest.raises(InputError, match="no source"):
        load(bug_types="Bug")


def test_the_flags_are_the_options():
    command = click.command()(tracker_options(lambda **options: TrackerOptions(**options)))
    assert [flag.name for flag in command.params] == list(KEYWORDS)
    assert not command.main([], standalone_mode=False).given
    assert command.main(["--issues", "a", "--issues", "b"], standalone_mode=False).files == ["a", "b"]
