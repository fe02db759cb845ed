"""What `mine` writes for other tools: code, Parquet, the data sheet and the means to repeat a run."""

import hashlib
import json
import shlex

import pandas as pd
import pytest
from click.testing import CliRunner

import labelkit
from labelkit.cli import main

CODE = '@cache\ndef null(a):\n    return a LIMIT 9  # "quoted", é\n'


@pytest.fixture
def shop(repo, tmp_path):
    repo.commit("Start", {"shop.py": CODE.replace("LIMIT", ">")}, tag="v1.0")
    repo.commit("Add tax", {"tax.py": "def tax():\n    return 1\n"}, tag="v1.10")
    fix = repo.commit("Fix the limit", {"shop.py": CODE.replace("LIMIT", ">=")}, tag="v1.11")
    (fixes := tmp_path / "fixes.csv").write_text(f"commit\n{fix}\n")
    return {"repo": repo, "fixes": fixes, "jobs": 1, "output": tmp_path / "out"}


def header_of(folder):
    lines = (folder / "README.md").read_text().split("---\n")[1].splitlines()
    return {key: json.loads(value) for key, _, value in (line.partition(": ") for line in lines)}


@pytest.mark.parametrize("level", ["file", "method"])
def test_parquet_loads_as_one_table_with_the_rows_of_csv(shop, level):
    as_csv = labelkit.mine(**shop | {"output": None}, level=level, with_code=True).data
    labelkit.mine(**shop, level=level, with_code=True, format="parquet")
    table = pd.read_parquet(shop["output"] / "data")
    assert table["code"][0] == CODE.replace("LIMIT", ">")
    pd.testing.assert_frame_equal(table.drop(columns="project"), as_csv, check_dtype=False)
    for split in header_of(shop["output"])["configs"][0]["data_files"]:
        assert list(shop["output"].glob(split["path"]))


def test_code_in_csv_is_no_formula_and_is_still_code(shop):
    labelkit.mine(**shop, level="method", with_code=True)
    table = pd.read_csv(shop["output"] / "data" / f"{shop['repo'].path.name}-1.0.csv")
    assert table["code"][0] == "\n" + CODE.replace("LIMIT", ">")
    assert labelkit.load(shop["output"], keep_young=True)["code"][0] == CODE.replace("LIMIT", ">")
    assert [one["name"] for one in header_of(shop["output"])["dataset_info"]["features"]] == list(table)


def test_without_the_option_no_file_holds_code(shop):
    labelkit.mine(**shop, level="method")
    assert not [path for path in shop["output"].rglob("*.*") if b"def null" in path.read_bytes()]


def test_the_data_sheet_gives_the_command_that_repeats_the_run(shop, tmp_path, monkeypatch):
    options = {
        "level": "method",
        "exclude": ["tax *", "tax.py"],
        "releases": ["1.0", "1.11"],
        "project": "a b",
    }
    first = labelkit.mine(**shop, **options)
    assert first.summary["inputs"]["tips"]["refs/heads/main"] == shop["repo"].git("rev-parse", "main")
    digest = hashlib.sha256(shop["fixes"].read_bytes()).hexdigest()
    assert first.summary["inputs"]["files"] == [{"name": "fixes.csv", "sha256": digest}]
    sheet = (shop["output"] / "README.md").read_text()
    assert str(tmp_path) not in sheet + json.dumps(first.summary)
    command = next(line for line in sheet.splitlines() if line.startswith("labelkit mine"))
    monkeypatch.chdir(tmp_path)
    arguments = shlex.split(command.replace("REPO", str(shop["repo"])))[1:]
    assert CliRunner().invoke(main, [*arguments, "-o", "again"]).exit_code == 0
    for path in shop["output"].rglob("*.*"):
        assert (tmp_path / "again" / path.relative_to(shop["output"])).read_bytes() == path.read_bytes()


def test_names_stay_text_in_the_data_sheet(shop):
    labelkit.mine(**shop, release={"2.0-<b>[x](y)|": "main"})
    text = (shop["output"] / "README.md").read_text()
    assert r"2.0-\<b\>\[x\](y)\|" in text


def test_a_corpus_has_one_card_for_all_its_projects(shop, tmp_path):
    (listed := tmp_path / "projects.csv").write_text(
        f"repository,name\n{shop['repo']},one\n{shop['repo']},two\n"
    )
    result = labelkit.mine_corpus(
        listed, level="method", format="parquet", with_code=True, output=shop["output"]
    )
    pattern = header_of(shop["output"])["configs"][0]["data_files"][0]["path"]
    table = pd.read_parquet(sorted(map(str, shop["output"].glob(pattern))))
    assert set(table["project"]) == {"one", "two"}
    assert len(table) == len(result.data) and table["code"].all()
