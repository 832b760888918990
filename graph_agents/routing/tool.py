"""The routed workflow as a tool: short text for the model, and the trace as the artifact."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, Field

from graph_agents.errors import GraphAgentsError
from graph_agents.routing.trace import Run

if TYPE_CHECKING:
    from graph_agents.routing.router import Router

_LONGEST_TEXT = 4000


class _Arguments(BaseModel):
    query: str = Field(description="The question or task, with all that is needed to answer it.")


def router_tool(router: "Router", name: str, description: str | None) -> BaseTool:
    def ask(query: str, config: RunnableConfig) -> tuple[str, Run]:
        with _told_to_the_model():
            return _result(router.invoke(query, config))

    async def aask(query: str, config: RunnableConfig) -> tuple[str, Run]:
        with _told_to_the_model():
            return _result(await router.ainvoke(query, config))

    models = (
        f"{b.name} ({b.description})" if b.description else b.name
        for b in router.pool.backbones.values()
    )
    return StructuredTool(
        name=name,
        description=description
        or f"Have a self-contained question answered by the best suited of: {', '.join(models)}.",
        args_schema=_Arguments,
        func=ask,
        coroutine=aask,
        response_format="content_and_artifact",
        handle_tool_error=True,
    )


def _result(run: Run) -> tuple[str, Run]:
    text = run["answer"]
    if len(text) > _LONGEST_TEXT:  # the conclusion is at the end, so the middle goes
        text = f"{text[: _LONGEST_TEXT // 2]}\n[...]\n{text[-_LONGEST_TEXT // 2 :]}"
    return text + "\n(Some parts of the question went unanswered.)" * (run["status"] != "ok"), run


@contextmanager
def _told_to_the_model() -> Iterator[None]:
    try:
        yield
    except GraphAgentsError as error:
        raise ToolException(str(error)) from error
