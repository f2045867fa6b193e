"""A power plan, written for people."""

from typing import TYPE_CHECKING

from analysis.reporting.document import Block, Caution, Document, Section
from analysis.reporting.figures import COLOURS, GREY, MARKERS, Figure
from analysis.reporting.plots import legend_below
from analysis.reporting.tables import ReportTable
from analysis.reporting.wording import count, number, percent
from analysis.stats.power import Plan

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ENOUGH = 0.8


def plan_answer(plan: Plan) -> str:
    response = next(iter(plan.sizes[0].power))
    if plan.effect.slope == 0:
        rate = sum(size.power[response].share for size in plan.sizes) / len(plan.sizes)
        return f"With no effect, the test of {response} finds one {percent(rate, 1)} of the time."
    enough = [size for size in plan.sizes if size.power[response].share >= _ENOUGH]
    size = enough[0] if enough else plan.sizes[-1]
    lead = "The smallest of these studies that" if enough else "None of these studies"
    return (
        f"{lead} reaches {percent(_ENOUGH)} power{'' if enough else '. The largest'} has "
        f"{count(size.annotators, 'annotator')} and {count(size.items, 'item')}, costs about "
        f"{number(size.cost, 0)}, and has {percent(size.power[response].share)} power in the test "
        f"of {response}."
    )


def plan_assumptions(plan: Plan) -> str:
    effect, prices = plan.effect, plan.prices
    return (
        f"Each size was simulated {count(plan.simulations, 'time')}, with "
        f"{plan.layout.per_participant} items a person and a two-sided Wald test at 5%. "
        f"Assumed: a slope of {number(effect.slope, 3)} on log flips; {number(effect.mean_flips)} "
        f"flips on average{', the first forced' if effect.forced else ''}; SDs of "
        f"{number(effect.sensitivity_sd)} for sensitivity, {number(effect.item_sd)} for items and "
        f"{number(effect.annotator_sd)} for annotators. A person earns {number(prices.pay)}, and "
        f"{number(prices.bonus)} for each further flip up to {number(prices.bonus_cap)}. "
        f"The recruiter adds {percent(prices.fee)}."
    )


def plan_table(plan: Plan) -> ReportTable:
    columns = {"Annotators": "0", "Items": "0", "Cost": "2", "Response": "text"}
    columns |= {"Power": "%", "2.5%": "%", "97.5%": "%", "Failed fits": "0"}
    rows = [
        (size.annotators, size.items, size.cost, response, p.share, p.low, p.high, p.failed)
        for size in plan.sizes
        for response, p in size.power.items()
    ]
    return ReportTable("Simulated power, with 95% intervals.", columns, rows)


def plan_figure(plan: Plan) -> Figure:
    def draw(axes: "Axes") -> None:
        axes.axhline(
            _ENOUGH if plan.effect.slope else 0.05, color=GREY, linewidth=1, linestyle="--"
        )
        costs, curves = [size.cost for size in plan.sizes], dict[str, object]()
        for response, colour, marker in zip(plan.sizes[0].power, COLOURS, MARKERS, strict=False):
            powers = [size.power[response] for size in plan.sizes]
            errors = [[p.share - p.low for p in powers], [p.high - p.share for p in powers]]
            curves[response] = axes.errorbar(
                costs, [p.share for p in powers], errors, color=colour, marker=marker, ms=4.5
            )
        axes.set(ylim=(0, 1.02), xlim=(0, None))
        top = axes.secondary_xaxis("top")
        top.set_xticks(costs, [str(size.annotators) for size in plan.sizes])
        top.set_xlabel("Annotators")
        legend_below(axes, curves)

    return Figure("Simulated power against cost, with 95% intervals.", "Cost", "Power", draw, 3.8)


def plan_report(plan: Plan, notes: tuple[str, ...] = ()) -> Document:
    blocks: list[Block] = [plan_figure(plan), plan_table(plan), plan_assumptions(plan)]
    section = Section("How many people?", [*blocks, *map(Caution, notes)], plan_answer(plan))
    return Document("Power against cost", [section])
