import json
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

FLIPS = str(Path(__file__).parents[2] / "data" / "regression" / "b_forced_first_flip.csv")


def test_a_csv_file_gives_a_report(tmp_path, capsys):
    call_command("analyze", "--csv", FLIPS, "--json", "--report", str(tmp_path / "report.html"))
    slope = json.loads(capsys.readouterr().out)["coefficients"]["sensitivity"]["estimate"]
    html = (tmp_path / "report.html").read_text()
    assert f">{slope:.4f}<" in html
    assert "I(flips - 1) ~ sensitivity" in html


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--report", "flips.csv"], "must end in .html"),
        (["--report", "absent/report.html"], "there is no folder"),
        (["--outcome", "model_flips"], "no column 'model_flips'"),
        (["--predictor", "confirmed", "--formula", "flips ~ length"], "Give it alone"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(CommandError, match=message):
        call_command("analyze", "--csv", FLIPS, *arguments)


def test_power_takes_a_pilot_and_draws_its_figure(tmp_path, capsys):
    figure = tmp_path / "power.svg"
    design = ["--annotators", "5", "10", "--items", "40", "--simulations", "3", "--effect", "0.2"]
    call_command("power", *design, "--pilot", FLIPS, "--figure", str(figure), "--json")
    plan = json.loads(capsys.readouterr().out)
    assert plan["effect"]["slope"] == 0.2
    assert plan["effect"]["mean_flips"] != 2
    assert [(size["annotators"], size["items"]) for size in plan["sizes"]] == [(5, 40), (10, 40)]
    assert "Annotators" in figure.read_text()
