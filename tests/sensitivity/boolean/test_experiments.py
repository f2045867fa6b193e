"""Tiny sizes, through the command. No test here may touch the database."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError
from matplotlib.image import imread

from sensitivity import boolean
from sensitivity.boolean.experiments import EXPERIMENTS
from sensitivity.boolean.experiments.base import Size
from sensitivity.boolean.experiments.initialisation import balanced
from sensitivity.boolean.experiments.learnability import random_target
from sensitivity.boolean.experiments.running import run_experiment


@pytest.fixture
def lab(flipwise, tmp_path):
    def run(command):
        table, figure = flipwise("lab", *command.split(), "--out", tmp_path).out.splitlines()
        assert imread(figure).std() > 0
        return pd.read_csv(table)

    return run


def test_bound(lab):
    results = lab("bound --bits 3,6 --repeats 2")
    models = results[results.function == "windows"]
    assert models.bound.tolist() == pytest.approx((2 * models.window**2).tolist())
    assert (models.max_block_sensitivity <= models.bound).sum() == 12
    assert results[results.function == "parity"].mean_block_sensitivity.tolist() == [3, 6]


def test_untrained_lstms_are_less_sensitive_than_random_functions(lab):
    results = lab("initialisation --repeats 3")
    means = results.groupby("function").mean_block_sensitivity.mean()
    assert len(means) == 5
    assert means.drop("random function").max() < 3.5 < means["random function"]


def test_thresholding_balances_the_classes():
    assert balanced(np.array([0.3, 9.0, 0.1, 0.2])).tolist() == [1, 1, -1, -1]


def test_a_target_lies_on_three_degrees():
    spectrum = boolean.degree_spectrum(random_target(7, 4, np.random.default_rng(0)))
    assert np.flatnonzero(spectrum > 1e-20).tolist() == [3, 4, 5]
    assert spectrum.sum() == pytest.approx(1)


def test_learnability_reads_the_error_at_powers_of_ten_and_at_the_end(lab):
    results = lab("learnability --bits 2 --repeats 1 --steps 105 --networks lstm")
    assert results.step.tolist() == [100, 100, 105, 105]
    assert results.squared_error.max() < 0.2  # from about 1


def test_parity_is_learnt_on_short_strings_and_tested_on_long_ones(lab):
    results = lab("parity --bits 2 --repeats 1 --steps 120 --networks lstm")
    assert results.length.tolist() == [1, 2, 3, 4, 6, 8, 16]
    assert results.accuracy[:2].tolist() == [1, 1]


def test_the_conjecture_search_reports_cases_that_can_be_checked(lab):
    results = lab("conjecture --bits 1,3 --repeats 2 --steps 100")
    assert results.violates.tolist() == [False, False, True, True]
    for row in results.itertuples():
        case = [list(map(int, cell.split())) for cell in (row.truth_table, row.weights)]
        assert boolean.average_degree(*case) == pytest.approx(row.average_degree)
        assert boolean.average_block_sensitivity(*case) == pytest.approx(row.mean_block_sensitivity)


def test_without_a_violation_the_closest_case_is_reported(flipwise, tmp_path):
    said = flipwise("lab", "conjecture", "--bits", 1, "--steps", 9, "--out", tmp_path).err
    assert "0 of 10 searches" in said
    assert "closest case" in said


@pytest.mark.parametrize("experiment", EXPERIMENTS.values(), ids=EXPERIMENTS)
def test_the_seed_decides_the_rows_and_the_progress_adds_up(experiment):
    size, done = Size(bits=(4,), repeats=1, steps=2, networks=("transformer",)), []
    first = list(experiment.rows(size, 1, done.append))
    assert sum(done) == experiment.work(size)
    assert list(experiment.rows(size, 1, done.append)) == first
    assert list(experiment.rows(size, 2, done.append)) != first


def test_an_interrupted_run_keeps_its_rows_and_the_finished_runs(tmp_path):
    def interrupted(*arguments):
        yield next(EXPERIMENTS["bound"].rows(*arguments))
        raise KeyboardInterrupt

    finished = run_experiment(EXPERIMENTS["bound"], tmp_path, bits=(3,))
    with pytest.raises(KeyboardInterrupt):
        run_experiment(replace(EXPERIMENTS["bound"], rows=interrupted), tmp_path, bits=(3,))
    assert len(pd.read_csv(finished.table)) == 16
    assert len(pd.read_csv(tmp_path / "bound_quick_bits-3_seed-0.partial.csv")) == 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("nothing", "invalid choice"),
        ("bound --bits 15", "from 3 to 14, not 15"),
        ("bound --bits 3,x", "whole number"),
        ("bound --steps 5", "does not take --steps"),
        ("parity --networks gru", "no network 'gru'. Choose from: lstm"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(lab, tmp_path, command, message):
    with pytest.raises(CommandError, match=message):
        lab(command)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_cannot_be_made_is_refused(flipwise):
    with pytest.raises(CommandError, match="Cannot write to"):
        flipwise("lab", "bound", "--out", Path(__file__))
