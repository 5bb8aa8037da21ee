"""`steering batch`: lists as people save them, resuming after a kill, and a cluster."""

import csv
import subprocess
import threading

import pytest

import steering
from problems import COMMAND, wait_until, write_endless
from steering.batch_list import read_list
from steering.errors import InputError
from steering.journal import as_csv


def results(path):
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


@pytest.mark.parametrize(
    "text",
    [
        "problem,radius\na b.toml,0.5\n",
        "\ufeffProblem;Radius;notes\r\n\r\na b.toml;0.5;first, of many\r\n;;\r\n",
        'Runs of May\n\nradius\tproblem\n 0.5\t"a b.toml"\n',
        "# a comment\nproblem, radius\na b.toml, 5e-1",
    ],
)
def test_lists_as_people_save_them(tmp_path, text):
    (path := tmp_path / "list.csv").write_text(text, encoding="utf-8", newline="")
    [entry] = read_list(path)
    assert (entry.command, entry.problem, entry.radius) == ("certify", "a b.toml", "0.5")


def test_a_vnncomp_list_needs_no_header(tmp_path):
    (path := tmp_path / "instances.csv").write_text("n.onnx,p.vnnlib,116\n")
    [entry] = read_list(path)
    assert (entry.command, entry.model, entry.property, entry.timeout) == (
        "verify",
        "n.onnx",
        "p.vnnlib",
        116,
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("problem;radius\na.toml;0,5", "line 2, radius"),
        ("problem,radius\na.toml,0,5", "more cells"),
        ("problem,raduis\na.toml,1", "did you mean `radius`"),
        ("problem,command\na.toml,verify", "certify or radius"),
        ("problem,timeout\na.toml,5\nTotal,5", "line 3: 'Total'"),
        ("", "names no problem"),
    ],
)
def test_an_unclear_list_is_refused(tmp_path, text, words):
    (path := tmp_path / "list.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        read_list(path)


def test_no_cell_is_a_formula():
    assert as_csv(["a"], [{"a": "=cmd()"}, {"a": "-1/3"}]).split() == ["a", "'=cmd()", "-1/3"]


def test_a_bad_row_spoils_no_other_and_a_changed_row_is_redone(cli, problem, library, tmp_path):
    problem()
    (table := tmp_path / "list.csv").write_text(
        "problem,radius\nsmall.toml\nno.toml\nsmall.toml,0.3"
    )
    outcome = cli("batch", table, "--json")
    assert outcome.code == 2
    assert [row["verdict"] for row in outcome.json["rows"]] == ["certified", "bad_input", "refuted"]
    problem(input={"radius": 0.26})
    again = cli("batch", table, "--json").json
    assert (again["resumed"], again["rows"][0]["verdict"]) == (1, "refuted")


def test_a_killed_batch_resumes(problem, library, tmp_path):
    problem(), write_endless(tmp_path)
    (table := tmp_path / "list.csv").write_text("small.toml\nendless.toml\n")
    written = tmp_path / "list.results.csv"
    with subprocess.Popen([*COMMAND, "batch", table, "--jobs", "1"]) as first:
        try:
            [finished] = wait_until(lambda: results(written))
        finally:
            first.kill()
    with written.open("a") as file:
        file.write("2,certify,endl")  # as if the kill had cut a row short
    assert steering.batch(table, timeout=1).resumed == 1
    assert results(written)[0] == finished
    assert [row["verdict"] for row in results(written)] == ["certified", "inconclusive"]


def test_another_table_is_not_overwritten(cli, problem, tmp_path):
    (table := tmp_path / "list.csv").write_text(f"{problem().name}\n")
    assert cli("batch", table, "--results", table).code == 2
    assert table.read_text() == "small.toml\n"


def test_a_cluster_survives_a_killed_worker(cli, problem, library, tmp_path):
    import psutil
    from distributed import LocalCluster

    problem()
    radii = ["0.1", "0.2", "0.3", "0.35"]
    (table := tmp_path / "list.csv").write_text(
        "problem,radius\n" + "".join(f"small.toml,{radius}\n" for radius in radii)
    )
    killed = []
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        worker = psutil.Process(cluster.workers[0].pid)

        def kill_when_busy():
            wait_until(worker.children)
            worker.kill()
            killed.append(worker)

        (killer := threading.Thread(target=kill_when_busy)).start()
        batch = steering.batch(table, out=tmp_path / "out", scheduler=cluster.scheduler_address)
        killer.join()
    assert killed
    assert [row["verdict"] for row in batch.rows] == ["certified"] * 2 + ["refuted"] * 2
    assert cli("check", batch.rows[0]["folder"]).code == 0
