"""Do people find more flips where the model does?"""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.reporting.document import Block, Caution, Finding, Heading, Section
from analysis.reporting.evidence import Evidence, typed
from analysis.reporting.figures import Figure
from analysis.reporting.plots import binned, cloud, short
from analysis.reporting.tables import Table
from analysis.reporting.wording import LEVEL, PAPER, count, interval, number, p_clause
from analysis.stats.counts import COUNT_FAMILIES
from analysis.stats.errors import AnalysisError
from analysis.stats.formula import Variable, parse, term_name
from analysis.stats.paper import OUTCOMES, PREDICTORS, PUBLISHED, forced_rows
from analysis.stats.regression import regress
from analysis.stats.results import Coefficient, Fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Do people find more flips where the model does?"
_NAMES = OUTCOMES | PREDICTORS


@dataclass(frozen=True)
class Attempt:
    """A fit, or why there is none."""

    fit: Fit | None
    problem: str = ""


def attempt(rows: pd.DataFrame, **options: str | None) -> Attempt:
    try:
        return Attempt(regress(rows, **options))  # type: ignore[arg-type]
    except AnalysisError as error:
        return Attempt(None, str(error))


def section(evidence: Evidence, main: Attempt) -> Section:
    if evidence.flips.frame.empty:
        return Section(
            TITLE, [], "This needs finished items from a flip study, or imported rewrites."
        )
    blocks: list[Block] = [Caution(text) for text in evidence.data.cautions]
    fit, options = main.fit, evidence.data.options
    if fit:
        blocks += _details(fit, "The regression")
        if fit.family in COUNT_FAMILIES:
            further = _further_flips(evidence, fit)
            blocks += [*_beside_published(fit, further.fit), *_figures(evidence)]
            if further.fit or further.problem:
                about = (
                    "Everyone had to give one flip, so only the further ones can vary. The slope "
                    "for flips − 1 is on another scale: compare its sign and p-value, not its size."
                )
                blocks += [Heading("Beyond the forced first flip"), about, *_aside(further)]
    else:
        blocks += [*map(Caution, evidence.flips.notes), *_figures(evidence)]
    if evidence.pooled:
        pooled = attempt(evidence.pooled.frame, **asdict(replace(options, reference=None)))
        blocks += [Heading("Counts pooled over unknown people"), *_aside(pooled)]
    title = TITLE if not fit or fit.family in COUNT_FAMILIES else "What does the regression show?"
    answer = verdict(fit) if fit else f"The regression cannot be fitted. {main.problem}"
    return Section(title, blocks, answer, evidence.flips.simulated)


def verdict(fit: Fit) -> str:
    """What the fit shows about its first term, also when that is nothing."""
    model, test = parse(fit.formula), fit.likelihood_ratio
    if not test:
        return "The model has no predictor, so it tests nothing."
    outcome = _NAMES.get(model.response.column, str(model.response))
    if model.response.minus:
        outcome += " beyond the first" + f" {model.response.minus}" * (model.response.minus > 1)
    name, slope = _NAMES.get(test.term, test.term), fit.coefficients.get(test.term)
    if slope is None or test.df > 1:  # a factor, or in an interaction: no one slope tells it
        found = "evidence" if test.p < LEVEL else "no clear evidence"
        return f"There is {found} that {name} predicts {outcome} ({p_clause(test.p)})."
    counts = fit.family in COUNT_FAMILIES
    if fit.family == "gaussian":
        size = f"changes it by {number(slope.estimate, 3)} ({interval(slope.low, slope.high, 3)}"
    else:
        ratio, low, high = _ratios(slope)
        rate = "the rate before truncation" if fit.family == "truncated_poisson" else "the rate"
        size = f"multiplies {rate if counts else 'the odds'} by {number(ratio, 3)} "
        size += f"({interval(low, high, 3)}"
    detail = f"one more unit {size}, {p_clause(slope.p)})."
    if max(slope.p, test.p) < LEVEL:
        more, fewer = ("more", "fewer") if counts else ("higher", "lower")
        return (
            f"Higher {name} goes with {more if slope.estimate > 0 else fewer} {outcome}: {detail}"
        )
    if min(slope.p, test.p) < LEVEL:
        return (
            f"The link between {name} and {outcome} is borderline, since the likelihood-ratio "
            f"test gives {p_clause(test.p)}: {detail}"
        )
    return f"These data show no clear link between {name} and {outcome}: {detail}"


def _ratios(c: Coefficient) -> list[float]:
    with np.errstate(over="ignore"):
        return [float(np.exp(value)) for value in (c.estimate, c.low, c.high)]


def _details(fit: Fit, name: str) -> list[Block]:
    gaussian = fit.family == "gaussian"
    columns = {"Term": "text", "β": "4", "SE": "4", "2.5%": "3", "97.5%": "3"}
    columns |= {"t" if gaussian else "z": "2", "p": "p"}
    if not gaussian:
        ratio = "Odds ratio" if fit.family == "binomial" else "Rate ratio"
        columns |= {ratio: "3", "Ratio 2.5%": "3", "Ratio 97.5%": "3"}
    rows = [
        (term, c.estimate, c.se, c.low, c.high, c.z, c.p, *([] if gaussian else _ratios(c)))
        for term, c in fit.coefficients.items()
    ]
    facts = []
    if test := fit.likelihood_ratio:
        facts.append(
            f"Likelihood-ratio test of {test.term}: χ²({test.df}) = {number(test.chi_squared)}, "
            f"{p_clause(test.p)}."
        )
    facts += [
        f"SD of {group}: {number(sd, 3)} over {count(fit.groups[group], 'level')}."
        for group, sd in fit.random_sd.items()
    ]
    if fit.size:
        facts.append(f"Size: {number(fit.size)}.")
    if spread := fit.dispersion:
        facts.append(f"Dispersion: {number(spread.ratio)} ({p_clause(spread.p)} against 1).")
    facts.append(f"Log-likelihood: {number(fit.log_likelihood)}.")
    caption = f"{name}: {fit.formula}; {fit.family.replace('_', ' ')}, {count(fit.rows, 'row')}."
    return [Table(caption, columns, rows), " ".join(facts), *map(Caution, fit.notes)]


def _aside(result: Attempt) -> list[Block]:
    if not result.fit:
        return [Caution(f"This cannot be fitted. {result.problem}")]
    return [Finding(verdict(result.fit)), *_details(result.fit, "The same regression")]


def _further_flips(evidence: Evidence, fit: Fit) -> Attempt:
    model = parse(fit.formula)
    if model.response != Variable("flips") or (rows := forced_rows(evidence.flips.frame)).empty:
        return Attempt(None)
    reference = evidence.data.options.reference
    tasks = set(typed(rows, ["task"], [])["task"]) if "task" in model.columns else set()
    return attempt(
        rows,
        formula=str(replace(model, response=Variable("flips", minus=1))),
        family="poisson" if fit.family == "truncated_poisson" else fit.family,
        reference=reference if reference in tasks else None,
    )


def _beside_published(fit: Fit, further: Fit | None) -> list[Block]:
    model = parse(fit.formula)
    measures = [name for name in map(term_name, model.terms) if name in PREDICTORS]
    if model.response.column not in OUTCOMES or not measures:
        return []
    rows: list[tuple[object, ...]] = [
        (f"This report: {parse(ours.formula).response}", term, c.estimate, c.se, c.p)
        for ours in filter(None, [fit, further])
        for term, c in ours.coefficients.items()
        if term in (*measures, "length") or term.startswith("task")
    ]
    rows += [("Published: flips", term, *values) for term, values in PUBLISHED.items()]
    caption = (
        f"Beside the Poisson fit of {PAPER}, in which 30 people did 30 items each. A slope's size "
        "depends on the sampler, the task model and the outcome."
    )
    return [Table(caption, {"Fit": "text", "Term": "text", "β": "4", "SE": "4", "p": "p"}, rows)]


def _figures(evidence: Evidence) -> list[Block]:
    def draw(rows: pd.DataFrame, axes: "Axes") -> None:
        cloud(axes, rows[evidence.measure], rows["flips"])
        binned(axes, rows[evidence.measure], rows["flips"])
        axes.set_title(short(rows["task"].iloc[0]), loc="left", fontsize=10)

    items = evidence.items.dropna(subset=[evidence.measure, "flips"])
    return [
        Figure(
            f"{task}: {count(len(rows), 'sentence')} (grey), and their means in bins of "
            f"{evidence.measure_name} with 95% intervals (blue). Not adjusted for people or length.",
            evidence.measure_name.capitalize(),
            f"Mean {evidence.outcome_name}",
            partial(draw, rows),
        )
        for task, rows in items.groupby("task", sort=False)
    ]
