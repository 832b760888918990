"""A routed workflow: its steps in the order that they depended on each other, with their costs."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from graph_agents.reports.diagram import Diagram
from graph_agents.reports.page import MAX_SECTIONS, Page, render
from graph_agents.reports.style import AMBER, BLUE, GREEN, PLAIN, RED
from graph_agents.routing.trace import ROOT

Trace = Mapping[str, Any]


def draw_workflow(runs: Trace | Sequence[Trace]) -> Page:
    """Runs of the router. A route that called no model has a `query` and `steps`, and no costs."""
    listed = runs if isinstance(runs, Sequence) else [runs]
    return render(
        "workflow.html",
        listed[0]["query"] if len(listed) == 1 else "Routed workflows",
        sections=[(run, _flow(run)) for run in listed[:MAX_SECTIONS]],
        total=len(listed),
        price=_price,
    )


def _price(dollars: float | None, estimated: bool = False) -> str:
    if dollars is None:
        return "no price"
    return "about " * estimated + (f"${dollars:,.2f}" if dollars >= 1 else f"${dollars:.6f}")


def _flow(run: Trace) -> Markup:
    tasks = run.get("tasks") or {ROOT: {"query": run["query"], "parent": None, "needs": []}}
    diagram = Diagram(downwards=len(tasks) > 1, columns=30)
    steps_of = {
        name: [i for i, step in enumerate(run["steps"]) if step.get("task", ROOT) == name]
        for name in tasks
    }
    last: dict[str, list[Hashable]] = {}

    def follow(before: Sequence[Hashable], places: Sequence[int]) -> list[Hashable]:
        for place in places:
            _add_step(diagram, place, run["steps"][place])
            for box in before:
                diagram.arrow(box, place)
            before = [place]
        return list(before)

    def add_task(name: str) -> list[Hashable]:
        """The task's plan, its parts, then its other steps. Returns the boxes that it ends in."""
        diagram.box(name, tasks[name]["query"], tone=BLUE)
        for needed in tasks[name]["needs"]:
            for box in last[needed]:
                diagram.arrow(box, name, "its answer", style="dashed")
        parts = [part for part, task in tasks.items() if task["parent"] == name]
        split = min((i for part in parts for i in steps_of[part]), default=len(run["steps"]))
        planned = follow([name], [i for i in steps_of[name] if i < split])
        ends = [box for part in parts for box in add_task(part)]
        for part in parts:
            diagram.arrow(planned[0], part)
        last[name] = follow(ends or planned, [i for i in steps_of[name] if i >= split])
        return last[name]

    ends = add_task(ROOT)
    source = f"from {run['answer_from']}" if run["answer_from"] else "the parts, not merged"
    tone = AMBER if run.get("status") == "partial" else GREEN
    diagram.box(None, run.get("answer") or "Answer", source, tone=tone)
    for box in ends:
        diagram.arrow(box, None)
    return diagram.svg()


def _add_step(diagram: Diagram, place: int, step: Trace) -> None:
    details = []
    if "cost" in step:
        tokens = step["input_tokens"] + step["output_tokens"]
        details = [f"{_price(step['cost'], step['estimated'])}, {tokens:,} tokens"]
    failed = bool(step.get("error"))
    title = f"{place + 1}. {step['role']}: {step['model']}"
    diagram.box(place, title, *details, "failed" * failed, tone=RED if failed else PLAIN)
