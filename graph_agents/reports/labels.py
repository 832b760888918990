"""The labelling report: confidence, actions, doubtful known labels, and single nodes' evidence."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from graph_agents.errors import InputError
from graph_agents.labeling.memory import ASK_LLM, GLOBAL, LOCAL, NO_OP, PREDICT, Memory
from graph_agents.labeling.result import LabelResult
from graph_agents.reports.charts import chart
from graph_agents.reports.diagram import Diagram
from graph_agents.reports.page import MAX_SECTIONS, Page, render
from graph_agents.reports.style import AMBER, BLUE, FAINT, GREEN, one_line

LEAST_SURE = 5
MAX_SUSPECTS = 10
MAX_BARS = 10
MAX_PEERS = 4  # of each action

_ACTIONS = {
    LOCAL: "read linked nodes",
    GLOBAL: "read similar nodes",
    PREDICT: "predicted",
    ASK_LLM: "asked the LLM",
    NO_OP: "waited",
}


def draw_labels(result: LabelResult, nodes: Sequence[str] | None = None) -> Page:
    """A report on a run, with the evidence for `nodes`: by default, the five least sure."""
    memories = list(result.labels.values())
    nodes = [nodes] if isinstance(nodes, str) else nodes
    if unknown := set(nodes or ()) - result.labels.keys():
        raise InputError(f"This run did not label a node with the id {min(unknown)!r}.")
    least_sure = sorted(memories, key=lambda memory: memory["confidence"])[:LEAST_SURE]
    shown = least_sure if nodes is None else [result.labels[key] for key in nodes[:MAX_SECTIONS]]
    classes = Counter(memory["label"] for memory in memories if memory["label"] is not None)
    actions = Counter(
        _ACTIONS.get(action, action)
        for memory in memories
        for action in {action for layer in memory["actions"] for action in layer}
    )
    charts = {
        "Confidence": partial(_confidences, memories, result.threshold),
        "Labels given": partial(_bars, classes),
        "Actions taken": partial(_bars, actions),
    }
    suspects = [s for s in result.suspects if s["suggested_probability"] > s["probability"]]
    return render(
        "labels.html",
        f"Labels: {result.label_property}",
        result=result,
        labelled=classes.total(),
        charts={title: chart(draw, 3.3, 2.3) for title, draw in charts.items() if memories},
        suspects=suspects[:MAX_SUSPECTS],
        suspect_count=len(suspects),
        nodes=[(memory, _neighbourhood(memory)) for memory in shown],
        chosen=nodes is not None,
    )


def _confidences(memories: Sequence[Memory], threshold: float, axes: Axes) -> None:
    confidences = np.array([memory["confidence"] for memory in memories])
    parts = [confidences[confidences >= threshold], confidences[confidences < threshold]]
    colours, names = [BLUE.line, FAINT.line], ["labelled", "abstained"]
    axes.hist(parts, 20, range=(0, 1), stacked=True, rwidth=0.9, color=colours, label=names)
    axes.set(xlim=(0, 1), xlabel="confidence", ylabel="nodes")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    if len(parts[1]):
        axes.legend(frameon=False)


def _bars(counts: Counter[str], axes: Axes) -> None:
    rows = counts.most_common(MAX_BARS)
    if others := len(counts) - len(rows):
        rows.append((f"{others} more", counts.total() - sum(count for _, count in rows)))
    bars = axes.barh(range(len(rows)), [count for _, count in rows], 0.65, color=BLUE.line)
    axes.bar_label(bars, fmt="{:,.0f}", padding=3)
    axes.set_yticks(range(len(rows)), [one_line(name, 22) for name, _ in rows])
    axes.set(xticks=[], xlabel="nodes", ylim=(max(len(rows), 4) - 0.5, -0.5))
    axes.margins(x=0.2)


def _neighbourhood(memory: Memory) -> Markup:
    """The node, with linked nodes on its left and the others that it read on its right."""
    diagram = Diagram(columns=34)
    likeliest = next(iter(memory["candidates"]), memory["label"])
    diagram.box(None, memory["id"], memory["text"], tone=BLUE)
    for action, peers in memory["examples"].items():
        for peer in peers[:MAX_PEERS]:
            tone = FAINT if not peer["label"] else GREEN if peer["label"] == likeliest else AMBER
            guessed = " (a guess)" * bool(peer["label"] and not peer["known"])
            title = f"{peer['id']}: {peer['label'] or 'no label'}{guessed}"
            diagram.box(key := (action, peer["id"]), title, peer["text"], tone=tone)
            if action == LOCAL:
                diagram.arrow(key, None, "linked", points="none")
            else:
                name = "similar" if action == GLOBAL else action
                diagram.arrow(None, key, name, tone=FAINT, points="none", style="dashed")
    return diagram.svg()
