from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def study():
    """900 simulated rows in the paper's design, every cell a string."""
    path = Path(__file__).parents[2] / "data" / "regression" / "a_paper_poisson.csv"
    return pd.read_csv(path, dtype=str)
