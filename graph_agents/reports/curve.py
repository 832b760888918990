"""The cost-quality curve: the router beside its baselines and the single models."""

from collections.abc import Mapping
from functools import partial
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from graph_agents.reports.charts import chart
from graph_agents.reports.page import Page, render
from graph_agents.reports.style import BLUE, FAINT, INK

_BASELINE_COLOURS = ("#d97706", "#059669", "#9333ea", "#db2777", "#64748b", "#0891b2")


def draw_curve(report: Mapping[str, Any]) -> Page:
    """The object that `graph-agents eval router --json` prints."""
    models = sorted(report["models"], key=lambda model: model["cost"])
    picture = chart(partial(_curves, report, models), 9.5, 4.8)
    return render("curve.html", "Cost and quality", report=report, models=models, picture=picture)


def _curves(report: Mapping[str, Any], models: list[Mapping[str, Any]], axes: Axes) -> None:
    ours, *baselines = report["methods"]
    axes.plot(*_points(ours), color=BLUE.line, linewidth=2.6, label=ours["name"], zorder=3)
    for method, colour in zip(baselines, cycle(_BASELINE_COLOURS)):
        costs, scores = _points(method)
        if len(set(costs)) > 1:  # a method with no dial is one of the single models
            axes.plot(costs, scores, color=colour, linewidth=1.2, label=method["name"])

    costs, scores = ([model[key] for model in models] for key in ("cost", "score"))
    axes.scatter(costs, scores, 22, INK, label="single models, numbered as below", zorder=4)
    for number, point in enumerate(zip(costs, scores, strict=True), start=1):
        axes.annotate(str(number), point, (4, -10), textcoords="offset points")
    best = next(model for model in models if model["name"] == report["best_model"])
    target = f"{report['quality']:.0%} of the best model's score"
    axes.axhline(report["quality"] * best["score"], color=FAINT.text, linestyle=":", label=target)

    if 0 < 20 * costs[0] < costs[-1]:  # a free model has no place on a log scale
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.set(xlabel="cost, as a share of the best model's", ylabel="mean score")
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _points(method: Mapping[str, Any]) -> tuple[list[float], list[float]]:
    return [p["cost"] for p in method["curve"]], [p["score"] for p in method["curve"]]
