"""Each command of release 0.1.0 that handles data, and the output that scripts read from it."""

import json
import re
import tomllib
import zipfile
from pathlib import Path

import pytest
from django.core.management import CommandError

from tests.release.browsing import Visitor
from tests.release.recorded import (
    FACTS,
    FILES,
    FOLDER,
    OUTPUTS,
    assert_kept,
    assert_same_types,
    rows,
    table,
)


@pytest.fixture
def run(upgraded, flipwise):
    """Takes a command line and further arguments, and returns the standard output."""
    return lambda line, *more: flipwise(*line.split(), *more).out


def test_import_dataset_gives_the_releases_sentences(run):
    line = "import_dataset --name again --task sentiment"
    assert "A warm film" in run(f"{line} --dry-run", FILES / "reviews.tsv")
    with pytest.raises(CommandError):
        run("export sentences --dataset again")
    assert run(line, FILES / "reviews.tsv") == ""
    run("import_dataset --name more --task closeness", FILES / "pairs.tsv")
    for new, old in {"again": "reviews", "more": "pairs"}.items():
        released = table(OUTPUTS[f"export sentences --dataset {old}"])
        del released["item"]
        assert_kept(table(run(f"export sentences --dataset {new}")), released)


def test_import_dataset_follows_its_options(run, tmp_path):
    (file := tmp_path / "odd.txt").write_bytes('2|x|"Très" bon|dev\n1|y||dev\n'.encode("cp1252"))
    line = "import_dataset --name odd --task sentiment --format csv --encoding cp1252"
    line += " --delimiter pipe --no-quoting --no-header --label-map 1=negative,2=positive"
    line += " --label-column 1 --id-column 2 --text-column 3 --split-column 4"
    with pytest.raises(CommandError):
        run(line, file)
    run(f"{line} --skip-bad-rows", file)
    (extra := tmp_path / "extra.tsv").write_text('text\tmood\n"Très" bon\tcalm\n', "utf-8")
    run("import_dataset --name odd --task sentiment --extra-only --no-quoting", extra)
    (row,) = rows(run("export sentences --dataset odd"))
    assert_kept(row, {"text": '"Très" bon', "label": "positive", "source_id": "x", "split": "dev"})
    assert json.loads(row["extra"]) == {"mood": "calm"}


def test_import_predictions_and_sensitivities(run):
    run("import_predictions --dataset reviews --model mine", FILES / "predictions.csv")
    found = rows(run("export predictions --dataset reviews"))
    assert [row["correct"] for row in found if row["model"] == "mine"] == ["1", "0", "1", "1"]

    line = "import_sensitivities --dataset reviews --match source-id --sampler a --task-model b"
    run(line, FILES / "sensitivities.csv")
    (row,) = (row for row in rows(run("export estimates --dataset reviews")) if row["run"] == "4")
    figures = {"item": "3", "sensitivity": "1.25", "confirmed": "1.0"}
    assert_kept(row, figures | {"sampler": "a", "task_model": "b"})


def test_import_rewrites(run):
    run("import_rewrites --study mine --dataset reviews", FILES / "rewrites.csv")
    expected = {"item": ["1", "1", "2"], "words": ["1", "2", "1"], "is_flip": ["1", "0", "1"]}
    assert_kept(table(run("export rewrites --study mine")), expected)
    assert_kept(table(run("export flips --study mine")), {"flips": ["1"] * 2, "pooled": ["1"] * 2})


def test_estimate_records_its_options_with_its_results(run, http):
    line = "estimate reviews --preset exhaustive --limit 2 --seed 5 --precision fp32 --top-k 3"
    line += " --top-p 0.9 --prefix a --label-map LABEL_0=negative,LABEL_1=positive,LABEL_2=positive"
    models = "--sampler", FOLDER / "tiny-sampler", "--task-model", FOLDER / "tiny-classifier"
    assert run(line, *models) == ""
    assert run("estimate reviews --queue") == ""

    http.headers["Authorization"] = f"Token {FACTS['api_token']}"
    done, queued = http.get("/api/v1/runs/").json()["results"][3:]
    settings = {"seed": 5, "top_k": 3, "top_p": 0.9, "prefix": "a"}
    assert_kept(done, {"preset": "exhaustive", "precision": "fp32", "settings": settings})
    assert_kept(done, {"state": "finished", "progress": {"done": 2, "total": 2}})
    assert_kept(queued, {"state": "active", "progress": {"done": 0, "total": 8}})


def test_train_prints_the_models_folder(run, data_folder):
    printed = run("train training --kind majority --folds 3")
    assert Path(printed.removesuffix("\n")).parent == data_folder / "models"
    assert list(Path(printed.strip()).iterdir())
    assert table(run("export predictions --dataset training"))["model"] == ["majority class"] * 28
    assert run("train training --kind majority --queue") == ""


def test_create_study_prints_a_link_that_admits_people(run, http):
    line = "create_study new --dataset reviews --title Hello --per-item 2 --per-participant 3"
    link = run(
        f"{line} --run 1 --limit 3 --sampling even --no-tutorial --attention-checks 0 --seed 4"
    )
    path = re.fullmatch(r"http://127\.0\.0\.1:8000(/s/\w+/)\n", link)[1]
    expected = {"title": "Hello", "per_item": 2, "per_participant": 3, "run": 1, "limit": 3}
    expected |= {"sampling": "even", "tutorial": False, "seed": 4, "kind": "flip"}
    assert_kept(tomllib.loads(run("export_study new")), expected)
    Visitor.arriving(http, path).flip_all()
    assert table(run("export flips --study new"))["flips"] == ["1"] * 3

    link = run("create_study drafted --draft --file", FILES / "study-pilot.toml")
    query = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    assert link.endswith(f"/{query}\n")
    http.headers["Authorization"] = f"Token {FACTS['api_token']}"
    assert http.get("/api/v1/studies/").json()["results"][-1]["state"] == "draft"


def test_create_study_makes_each_kind_of_label_study(run):
    sources = {
        "sentences": "--dataset reviews --kind label",
        "neighbours": "--dataset reviews --source neighbours --run 1",
        "rewrites": "--validates panel",
    }
    for source, flags in sources.items():
        run(f"create_study {source} {flags}")
        expected = {"kind": "label", "source": source, "per_item": 3, "dataset": "reviews"}
        assert_kept(tomllib.loads(run(f"export_study {source}")), expected)


def test_simulate_takes_no_real_places(run):
    assert run("simulate panel --participants 2 --seed 1 --careless 0.5") == ""
    assert table(run("export participants --study panel"))["simulated"] == ["0", "0", "1", "1"]
    assert_kept(table(run("pay panel")), table(OUTPUTS["pay panel"]))


@pytest.mark.parametrize("way", ["--by-hand", "--prolific"])
def test_pay_pays_a_confirmed_total_once(run, prolific, http, way):
    Visitor(http, FACTS["writer"]["link"]).flip_all(lambda item: 2)
    prolific.statuses["scripted_8"] = "AWAITING REVIEW"
    assert run(f"pay pilot {way}") == ""
    with pytest.raises(CommandError):
        run(f"pay pilot {way} --confirm 0.61")
    printed = run(f"pay pilot {way} --confirm 0.60")
    expected = ("scripted_8,0.60\n", 0) if way == "--by-hand" else ("", 60)
    assert (printed, prolific.cents["scripted_8"]) == expected
    assert_kept(rows(run("pay pilot"))[-1], {"paid": "0.60", "due": "0.00"})


def test_analyze_reads_a_study_or_the_releases_flips_table(run, tmp_path):
    released = json.loads(OUTPUTS["analyze --study pilot --json"])
    (file := tmp_path / "flips.csv").write_bytes(OUTPUTS["export flips --study pilot"].encode())
    for printed in run("analyze --study pilot --json"), run("analyze --json --csv", file):
        assert_same_types(fit := json.loads(printed), released)
        assert_kept(fit, {key: released[key] for key in ("formula", "family", "rows", "groups")})

    line = "analyze --study pilot --json"
    fit = json.loads(run(f"{line} --outcome model_flips --predictor confirmed"))
    assert fit["formula"].startswith("model_flips ~ confirmed")
    fit = json.loads(run(f"{line} --family gaussian --formula", "flips ~ length"))
    assert (fit["family"], list(fit["coefficients"])) == ("gaussian", ["(Intercept)", "length"])

    assert released["formula"] in run("analyze --report", tmp_path / "report.html", "--csv", file)
    assert released["formula"] in (tmp_path / "report.html").read_text("utf-8")


def test_power_prints_the_releases_keys_and_prices(flipwise, tmp_path):
    line = "power --annotators 6 --simulations 2 --json"
    released = json.loads(OUTPUTS[line])
    plan = json.loads(flipwise(*line.split(), "--figure", tmp_path / "power.svg").out)
    assert_same_types(plan, released)
    assert_kept(plan, {key: released[key] for key in ("effect", "layout", "prices")})
    assert "<svg" in (tmp_path / "power.svg").read_text("utf-8")

    flags = "--effect 0.2 --mean-flips 3 --sensitivity-sd 0.5 --item-sd 0.1 --annotator-sd 0.3"
    flags += (
        " --unforced --per-participant 10 --items 20 --pay 4 --bonus 0.1 --bonus-cap 2 --fee 0.5"
    )
    plan = json.loads(flipwise(*line.split(), *flags.split()).out)
    effect = {"slope": 0.2, "mean_flips": 3.0, "sensitivity_sd": 0.5, "item_sd": 0.1}
    assert_kept(plan["effect"], effect | {"annotator_sd": 0.3, "forced": False})
    assert_kept(plan["layout"], {"per_participant": 10, "items": 20})
    assert_kept(plan["prices"], {"pay": 4.0, "bonus": 0.1, "bonus_cap": 2.0, "fee": 0.5})


def test_lab_prints_the_paths_of_its_table_and_figure(flipwise, tmp_path):
    printed = flipwise(
        "lab", "conjecture", "--bits", 2, "--repeats", 2, "--steps", 5, "--out", tmp_path
    )
    results, figure = map(Path, printed.out.splitlines())
    assert (results.parent, figure.parent) == (tmp_path, tmp_path)
    assert len(table(results.read_text())["violates"]) == 2
    assert figure.read_bytes().startswith(b"\x89PNG")


def test_backup_writes_a_private_zip_with_the_trained_models(run, tmp_path):
    path = tmp_path / "new.zip"
    assert run("backup", path) == ""
    assert path.stat().st_mode & 0o777 == 0o600
    with zipfile.ZipFile(path) as backup:
        assert any(name.endswith("/training.json") for name in backup.namelist())
    with pytest.raises(CommandError):  # this installation has data
        run("restore", path)
