"""The retriever as a tool."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, Field

from graph_agents.errors import GraphAgentsError
from graph_agents.retrieval.schema import name_parts

if TYPE_CHECKING:
    from graph_agents.retrieval.retriever import GraphRetriever

_LIST_CHARACTERS = 220  # some providers refuse a description of more than 1,024


class GraphQuestion(BaseModel):
    question: str = Field(description="One question in plain words that names what it is about.")


def retriever_tool(retriever: "GraphRetriever", name: str, description: str | None) -> BaseTool:
    """The model chooses only the question: a tenant filter is in the config, out of its reach."""

    def search(question: str, config: RunnableConfig) -> tuple[str, dict[str, Any]]:
        try:
            result = retriever.search(question, config)
        except GraphAgentsError as error:
            raise ToolException(
                f"The search failed, which is not an empty result. {error}"
            ) from error
        return result.context, result.to_dict()

    return StructuredTool.from_function(
        search,
        name=name,
        description=description or _describe(retriever),
        args_schema=GraphQuestion,
        response_format="content_and_artifact",
        handle_tool_error=True,
    )


def _describe(retriever: "GraphRetriever") -> str:
    held = retriever.graph.exposed()
    titles = {"labels": "Kinds of node", "relations": "Relations", "properties": "Properties"}
    lists = [f"{title}: {_listed(held[key])}." for key, title in titles.items() if held[key]]
    purpose = (
        "Answers a question from a knowledge graph, following up to four relations from the things "
        "it names. Returns the answers, their count, and the paths that support them."
    )
    return " ".join([purpose, *lists])


def _listed(names: Sequence[str]) -> str:
    text = ", ".join(dict.fromkeys(name_parts(name)[0] for name in names))
    return (
        text
        if len(text) <= _LIST_CHARACTERS
        else text[:_LIST_CHARACTERS].rpartition(",")[0] + " and more"
    )
