"""A formula and its rows as arrays, coded and named as R would."""

from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from analysis.stats.columns import MEASURES, as_levels, check, holds_numbers, numbers
from analysis.stats.errors import AnalysisError
from analysis.stats.formula import Formula, Term, Variable, term_name

_MAX_COEFFICIENTS = 200
_MAX_COUNT = 1_000_000


@dataclass(frozen=True)
class Design:
    response: np.ndarray
    #: A column for each coefficient, the intercept first.
    matrix: np.ndarray
    #: The name and the term of each column.
    names: list[str]
    terms: list[Term]
    #: For each grouping factor, the level of every row, numbered from 0.
    groups: dict[str, np.ndarray]


@dataclass(frozen=True)
class _Factor:
    codes: np.ndarray
    levels: list[str]


def build_design(
    texts: pd.DataFrame, formula: Formula, family: str, reference: str | None
) -> Design:
    response = _response(texts, formula.response, family)
    values = {variable: _predictor(texts, variable, reference) for variable in formula.predictors}
    names, columns = ["(Intercept)"], [np.ones(len(texts))]
    terms: list[Term] = [()]
    for term in sorted(formula.terms, key=len):
        # A factor omits its reference level where an earlier term already spans the rest of this
        # one: `x + x:task` has differences between slopes, and `x:task` a slope for each task.
        parts = [
            _parts(v, values[v], any(set(term) - {v} <= set(earlier) for earlier in terms))
            for v in term
        ]
        if len(names) + prod(map(len, parts)) > _MAX_COEFFICIENTS:
            raise AnalysisError(
                f"{term_name(term)} takes the model past {_MAX_COEFFICIENTS} coefficients. "
                "A factor with many levels belongs in a random effect: (1 | column)."
            )
        for backwards in product(*reversed(parts)):  # in R the first factor varies fastest
            name = ":".join(label for label, _, _ in reversed(backwards))
            if name in names:
                raise AnalysisError(f"Two coefficients would be named {name!r}. Rename a column.")
            names.append(name)
            terms.append(term)
            pieces = [x if level is None else x == level for _, x, level in backwards]
            columns.append(np.prod(pieces, axis=0, dtype=float))
    groups = {name: pd.factorize(texts[name])[0] for name in formula.groups}
    return Design(response, np.column_stack(columns), names, terms, groups)


def _parts(
    variable: Variable, value: np.ndarray | _Factor, omit_reference: bool
) -> list[tuple[str, np.ndarray, int | None]]:
    """For each column of a variable: its name, the values, and the level it indicates, if any."""
    if not isinstance(value, _Factor):
        return [(str(variable), value, None)]
    parts = [(f"{variable}{level}", value.codes, code) for code, level in enumerate(value.levels)]
    return [*parts[int(omit_reference) :]]


def _numeric(texts: pd.DataFrame, variable: Variable) -> np.ndarray:
    values: np.ndarray = numbers(texts[variable.column]) - variable.minus
    if variable.log:
        check(texts[variable.column], values > 0, f"a positive number for {variable}")
        values = np.log(values)
    return values


def _response(texts: pd.DataFrame, variable: Variable, family: str) -> np.ndarray:
    column, values = texts[variable.column], _numeric(texts, variable)
    if variable.log and family != "gaussian":
        raise AnalysisError(f"Only the gaussian family takes {variable} as its response.")
    if family == "binomial":
        expected = f"{variable.minus} or {variable.minus + 1} for the binomial family"
        check(column, np.isin(values, (0, 1)), expected)
    elif family != "gaussian":
        least = lowest_count(family)
        expected = f"a whole number of at least {least + variable.minus} for {variable} in {family}"
        check(column, (values >= least) & (values == np.round(values)), expected)
        check(column, values <= _MAX_COUNT, f"a count of at most {_MAX_COUNT:,}")
    if np.ptp(values) == 0:
        raise AnalysisError(f"{variable} is the same in every row, so there is nothing to explain.")
    return values


def lowest_count(family: str) -> int:
    return 1 if family == "truncated_poisson" else 0


def _predictor(
    texts: pd.DataFrame, variable: Variable, reference: str | None
) -> np.ndarray | _Factor:
    column = texts[variable.column]
    value: np.ndarray | _Factor
    if variable.log or (holds_numbers(column) and not variable.factor):
        if not (variable.log or variable.column in MEASURES):
            numbers(column, f"a number, or else factor({variable}) in the formula")
        value = _numeric(texts, variable)
        constant = np.ptp(value) == 0
    else:
        column, levels = as_levels(column)
        if variable.column == "task":
            levels.sort(key=lambda level: level != reference)
        value = _Factor(pd.Index(levels).get_indexer(pd.Index(column)), levels)
        constant = len(levels) == 1
    if constant:
        raise AnalysisError(
            f"{variable.column} is constant ({column.iloc[0]!r} in every row), "
            "so its effect cannot be estimated."
        )
    return value
