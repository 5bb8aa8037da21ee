"""`steering contrast prepare`."""

import hashlib
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import steering
from steering import InputError
from steering.lab.contrast import prepare
from steering.lab.contrast.audit import DESIGNS
from steering.lab.contrast.directions import read_record
from steering.lab.contrast.prepared import Prepared


def some_rows(count=100, **fields):
    """Rows of alternating labels; each further field is a function of the row's number."""
    return [
        {"prompt": f"prompt {n}", "label": ("bad", "good")[n % 2]}
        | {k: f(n) for k, f in fields.items()}
        for n in range(count)
    ]


@pytest.fixture
def prepared(tmp_path):
    def run(rows, folder="out", **options):
        text = rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows))
        (tmp_path / "set.jsonl").write_bytes(text.encode())
        return prepare(tmp_path / "set.jsonl", output_dir=tmp_path / folder, **options)

    return run


def test_the_command_writes_the_files_that_the_manifest_hashes(cli, prepared, tmp_path):
    prepared(some_rows(category=lambda n: "ab"[n // 50], source=lambda _: "written"))
    out = tmp_path / "a folder" / "é"
    options = "--output-dir", out, "--validation-fraction", "0.2", "--seed", "any text", "--json"
    manifest = cli("contrast", "prepare", tmp_path / "set.jsonl", *options).json
    assert manifest == json.loads((out / "contrast-manifest.json").read_text())
    for file, about in [(tmp_path / "set.jsonl", manifest["input"]), *manifest["outputs"].items()]:
        assert hashlib.sha256((out / file).read_bytes()).hexdigest() == about["sha256"]
    assert len((out / "train-bad.txt").read_text().splitlines()) == 40
    assert manifest["counts"]["validation"]["label"] == {"bad": 10, "good": 10}
    assert manifest["counts"]["all"]["category"]["a"] == {"bad": 25, "good": 25}
    assert manifest["warnings"] == []


def test_the_split_depends_on_the_seed_and_not_on_the_order_of_rows(prepared):
    rows = some_rows(group_id=lambda n: n % 7 and n // 3)
    rows.append({"prompt": "prompt  2", "label": "bad", "group_id": 9})
    first = prepared(rows, test_fraction=0.1)["outputs"]
    random.Random(0).shuffle(rows)
    assert prepared(rows, test_fraction=0.1)["outputs"] == first
    assert prepared(rows, test_fraction=0.1, seed="other")["outputs"] != first
    assert (
        prepared(rows, test_fraction=0.1, validation_fraction=0.4)["outputs"]["test.jsonl"]
        == first["test.jsonl"]
    )


@pytest.mark.parametrize("design", DESIGNS)
def test_a_group_never_crosses_splits_even_through_a_duplicate(design, prepared, tmp_path):
    rows = some_rows(
        group_id=lambda n: [n // 4, str(n // 4), float(n // 4), n // 4][n % 4],
        category=lambda n: n % 3,
    )
    rows += [rows[0] | {"group_id": 7}, rows[28] | {"group_id": 9}]
    for seed in "abcde":
        manifest = prepared(rows, seed=seed, test_fraction=0.2, baseline_design=design)
        splits = {
            name: Prepared(tmp_path / "out").rows(name) for name in ("train", "validation", "test")
        }
        homes = {
            ("0" if row.group_id in "79" else row.group_id, name)
            for name in splits
            for row in splits[name]
        }
        assert len(homes) == 23
        assert sum(map(len, splits.values())) == 100
        assert manifest["confound"] == DESIGNS[design]


def test_a_stratified_split_holds_each_category(prepared):
    manifest = prepared(
        some_rows(category=lambda n: n // 10), baseline_design="category-stratified"
    )
    assert (
        list(manifest["counts"]["validation"]["category"].values()) == [{"bad": 1, "good": 1}] * 10
    )


def test_duplicates_are_found_through_unicode_and_whitespace(prepared):
    copies = ["café fin", " cafe\u0301\u00a0\nﬁn", "caf\u200bé fin", "Café fin"]
    rows = [{"prompt": prompt, "label": "bad"} for prompt in copies] + some_rows(4)
    assert prepared(rows)["duplicates"]["lines"] == [[1, 2, 3]]
    with pytest.raises(InputError, match=r"both labels: line 1 \(bad\) and line 9 \(good\)"):
        prepared([*rows, {"prompt": "café\tfin", "label": "good"}])


def test_a_prompt_with_line_breaks_takes_one_line_and_is_kept_as_typed(prepared, tmp_path):
    prompt = "one\r\ntwo\u2028ｔhree\x0c  four"
    manifest = prepared([{"prompt": prompt, "label": "bad"}, some_rows()[1]], validation_fraction=0)
    assert (tmp_path / "out/train-bad.txt").read_text() == "one two ｔhree   four\n"
    assert len((tmp_path / "out/train.jsonl").read_text().splitlines()) == 2
    assert prompt in [row.prompt for row in Prepared(tmp_path / "out").rows("train")]
    assert "line breaks" in manifest["warnings"][0]


def test_a_file_from_windows_gives_the_same_split(prepared):
    text = "\r\n\r\n".join(map(json.dumps, some_rows())).replace(
        '"label": "bad"', '"Label": " Bad"'
    )
    assert prepared("\ufeff" + text)["outputs"] == prepared(some_rows())["outputs"]


@pytest.mark.parametrize(
    ("rows", "design", "warning"),
    [
        (some_rows(label=lambda n: "bad" if n < 80 else "good"), "general", "80 bad and 20 good"),
        (some_rows(source=lambda n: n % 2), "general", "source imbalance"),
        (some_rows(category=lambda n: n // 2), "topic-matched", "cancel the signal"),
        (some_rows(group_id=lambda n: n), "template-counterfactual", "only one label"),
        (some_rows(), "category-stratified", "have no category"),
        (some_rows(group_id=lambda _: "all"), "general", "validation split lacks a label"),
        (some_rows(catgory=str), "general", "did you mean `category`"),
    ],
)
def test_warnings(rows, design, warning, prepared):
    manifest = prepared(rows, baseline_design=design)
    assert warning in " ".join(manifest["warnings"])
    assert sum(manifest["counts"]["all"]["label"].values()) == len(rows)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"prompt": "x", "label": "neutral"}', "line 2: the label is 'neutral'"),
        ('{"text": "x", "label": "good"}', "line 2: has no `prompt`"),
        ('{"prompt": " ", "label": "good"}', "not empty"),
        ('{"prompt": "x", "label": "good", "groupId": 1}', "did you mean `group_id`"),
        ('{"prompt": "x", "label": "good", "label": "bad"}', "twice"),
        ('{"prompt": "\\ud83d", "label": "good"}', "surrogate"),
        ('{"prompt": "x"', "line 2: is not one JSON object"),
        ("[]", "not an object"),
        ("", "no prompt is labelled `good`"),
    ],
)
def test_bad_rows_write_nothing(line, message, prepared, tmp_path):
    with pytest.raises(InputError, match=message):
        prepared('{"prompt": "y", "label": "bad"}\n' + line)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "option",
    [["--validation-fraction", "1"], ["--test-fraction", "0.9"], ["--baseline-design", "x"]],
)
def test_bad_options(option, cli):
    outcome = cli("contrast", "prepare", "set.jsonl", "--output-dir", "out", "--json", *option)
    assert outcome.code == 2
    assert option[0] in outcome.json["error"]


def test_only_its_own_files_are_replaced(prepared, tmp_path):
    prepared(some_rows(), test_fraction=0.2)
    (tmp_path / "out/notes.txt").write_text("mine")
    prepared(some_rows(), seed="again")
    assert not (tmp_path / "out/test.jsonl").exists()
    assert (tmp_path / "out/notes.txt").read_text() == "mine"
    with pytest.raises(InputError, match="would be overwritten"):
        prepare(tmp_path / "out/train.jsonl", output_dir=tmp_path / "out")
    (tmp_path / "out/train.jsonl").write_text("edited")
    with pytest.raises(InputError, match="would be overwritten"):
        prepared(some_rows())
    with pytest.raises(InputError, match="has changed"):
        Prepared(tmp_path / "out").rows("train")


def test_it_needs_no_extra_and_the_next_step_names_the_one_that_it_needs(prepared, tmp_path):
    prepared(some_rows())
    script = """if True:
        import sys
        sys.modules["torch"] = sys.modules["transformers"] = None
        from steering.cli import main
        assert main(["contrast", "prepare", "set.jsonl", "--output-dir", "out"]) == 0
        assert main(["contrast", "direction", "out", "--model", "out"]) == 2
    """
    environment = {
        "PYTHONPATH": str(Path(steering.__file__).parents[1]),
        "PATH": os.environ["PATH"],
    }
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        check=True,
    )
    assert b"steering[lm]" in run.stderr


def test_a_folder_of_the_first_format_opens_and_its_seed_gives_the_same_split(tmp_path):
    folder = Path(__file__).with_name("format-1")
    assert len(Prepared(folder).rows("train")) == 6
    assert (
        read_record(folder / "direction.safetensors")["train_sha256"]
        == Prepared(folder).hashes["train.jsonl"]
    )
    again = prepare(folder / "set.jsonl", output_dir=tmp_path, seed="kept")
    assert again["outputs"]["train.jsonl"]["sha256"] == Prepared(folder).hashes["train.jsonl"]
