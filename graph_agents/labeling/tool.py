"""The labeler as a tool for an agent. It writes nothing."""

from typing import TYPE_CHECKING

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, Field

from graph_agents.errors import InputError
from graph_agents.labeling.memory import Memory

if TYPE_CHECKING:
    from graph_agents.labeling.labeler import NodeLabeler

_CLASSES_LISTED = 40
_EXAMPLES_LISTED = 3


class NodeToLabel(BaseModel):
    node: str | None = Field(None, description="The id of a node in the graph.")
    text: str | None = Field(None, description="In place of a node: a text that is not in it.")


def labeler_tool(labeler: "NodeLabeler", name: str, description: str | None) -> BaseTool:
    def label(node: str | None = None, text: str | None = None) -> tuple[str, Memory]:
        try:
            memory = labeler.label_node(node or None, text=text or None)
        except InputError as error:
            raise ToolException(f"{error} Give the exact id of a node, or else a text.") from error
        return explain(memory), memory

    return StructuredTool.from_function(
        label,
        name=name,
        description=description or _description(labeler),
        args_schema=NodeToLabel,
        response_format="content_and_artifact",
        handle_tool_error=True,
    )


def explain(memory: Memory) -> str:
    """A node's label and the reasons for it, in a few short lines."""
    if memory["decided_by"] == "known":
        return f"{memory['label']} (a known label, stored in the graph)"
    lines = [
        f"{memory['label'] or 'Not sure enough to say'} (confidence {memory['confidence']:.2f})"
    ]
    ranked = [f"{name} {chance:.2f}" for name, chance in memory["candidates"].items()]
    lines.append(f"Likeliest classes: {', '.join(ranked[:3])}")
    for action, peers in memory["examples"].items():
        examples = [f"{peer['id']} ({peer['label']})" for peer in peers[:_EXAMPLES_LISTED]]
        kind = {"local": "Linked nodes", "global": "Similar nodes"}.get(action, action)
        lines += [f"{kind}: {', '.join(examples)}"] if examples else []
    return "\n".join(lines)


def _description(labeler: "NodeLabeler") -> str:
    graph = labeler.read()
    names = graph.classes.names
    more = f" and {len(names) - _CLASSES_LISTED} more" if len(names) > _CLASSES_LISTED else ""
    return (
        f"Find the {graph.label_property} of one node in a graph of {len(graph.ids):,} nodes, or "
        f"of a new text. It is one of: {', '.join(names[:_CLASSES_LISTED])}{more}. Returns the "
        "label, a confidence from 0 to 1 and the labelled nodes that support it. Read-only."
    )
