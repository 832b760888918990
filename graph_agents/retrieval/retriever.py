"""`GraphRetriever`: the LangChain face of the search pipeline."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from langchain_core.callbacks import (
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig, ensure_config, get_config_list, patch_config
from langchain_core.runnables.config import run_in_executor
from langchain_core.tools import BaseTool
from pydantic import Field, InstanceOf

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike
from graph_agents.llm.calls import Caller
from graph_agents.llm.models import ModelSpec
from graph_agents.llm.usage import Budget, Meter, Price, Usage
from graph_agents.parallel.workers import Workers, batched
from graph_agents.retrieval.documents import as_documents
from graph_agents.retrieval.names import MAX_NAMES, NameIndex
from graph_agents.retrieval.options import SearchOptions, narrowed
from graph_agents.retrieval.proposals import Proposer
from graph_agents.retrieval.results import SearchResult
from graph_agents.retrieval.scorer import Scorer
from graph_agents.retrieval.scorer_cache import self_taught
from graph_agents.retrieval.search import BATCH, Pipeline
from graph_agents.retrieval.teaching import fitting, llm_wording, self_teaching
from graph_agents.retrieval.tool import retriever_tool
from graph_agents.stores.opening import open_graph
from graph_agents.stores.protocol import GraphStore
from graph_agents.vectors.embedding import Embedder

WHERE_KEY = "graph_where"  # in a config's `configurable`

Configs = RunnableConfig | Sequence[RunnableConfig] | None


class GraphRetriever(BaseRetriever, SearchOptions):
    """Ranked multi-hop answers with evidence paths. Build one with `from_graph`.

    It takes every field of `SearchOptions`, and so does each call. It only reads, and is safe to
    share between threads and event loops.
    """

    model_config = SearchOptions.model_config

    pipeline: InstanceOf[Pipeline] = Field(exclude=True, repr=False)
    proposer: InstanceOf[Caller] | None = Field(default=None, exclude=True, repr=False)

    @classmethod
    def from_graph(
        cls,
        graph: Any,
        *,
        scorer: PathLike | None = None,
        embeddings: Embeddings | None = None,
        descriptions: Mapping[str, str] | None = None,
        propose_with: ModelSpec | None = None,
        **options: Any,
    ) -> Self:
        """A retriever for a store, or for anything that `open_graph` takes.

        Args:
            scorer: A folder that `save` wrote. By default the scorer teaches itself, once a graph.
            embeddings: Replaces all-MiniLM-L6-v2.
            descriptions: A few words for a relation or property whose name says little, as they
                would stand between its head and its tail: `{"R12": "supplied by"}`.
            propose_with: A model that proposes further chains, at one call a question.
            options: Fields of `SearchOptions`.
        """
        SearchOptions().changed(options)  # fail before the slow part
        if scorer is not None and descriptions:
            raise InputError("A saved scorer keeps the descriptions it was taught with.")
        store, embedder = open_graph(graph), Embedder(embeddings)
        if scorer is None:
            loaded = self_taught(store, embedder, descriptions or {})
        else:
            loaded = Scorer.load(scorer, embedder)
        pipeline = Pipeline(store, NameIndex(store.names(MAX_NAMES)), loaded)
        proposer = None if propose_with is None else Caller(propose_with)
        return cls(pipeline=pipeline, proposer=proposer, **options)

    @property
    def graph(self) -> GraphStore:
        return self.pipeline.store

    def search(
        self,
        question: str,
        config: RunnableConfig | None = None,
        *,
        entities: Sequence[str] = (),
        **options: Any,
    ) -> SearchResult:
        """Everything about one question. `entities`, keys or names, replace linking."""
        return self.search_many([question], config, entities=entities, **options)[0]

    def search_many(
        self,
        questions: Sequence[str],
        config: RunnableConfig | None = None,
        *,
        entities: Sequence[str] = (),
        ray: int = 0,
        **options: Any,
    ) -> list[SearchResult]:
        """`search` for each question, several times faster than one by one, or on `ray` workers."""
        given = [entities] if isinstance(entities, str) else entities
        proposer = Proposer(self.proposer, None if ray else config) if self.proposer else None
        settings = self.changed(_with_filter(options, config))
        search = partial(self.pipeline.search, options=settings, entities=given, proposer=proposer)
        batches = batched(questions, BATCH) if ray else [questions]
        return [result for found in Workers(ray).map(search, batches) for result in found]

    async def asearch(
        self, question: str, config: RunnableConfig | None = None, **options: Any
    ) -> SearchResult:
        return await run_in_executor(config, self.search, question, config, **options)

    async def asearch_many(
        self, questions: Sequence[str], config: RunnableConfig | None = None, **options: Any
    ) -> list[SearchResult]:
        return await run_in_executor(config, self.search_many, questions, config, **options)

    def as_tool(  # type: ignore[override]
        self, *, name: str | None = None, description: str | None = None
    ) -> BaseTool:
        """A tool of one `question`. Its text is the context, and its artifact the whole result."""
        return retriever_tool(self, name or "search_graph", description)

    def fit(self, pairs: Iterable[tuple[str, Sequence[str]]]) -> fitting.FitReport:
        """Fine-tune on (question, answers) pairs, unless that does worse on those it holds out."""
        listed = [fitting.Pair(q, [a] if isinstance(a, str) else [*map(str, a)]) for q, a in pairs]
        self.pipeline, report = fitting.fit(self.pipeline, listed, self.changed({}))
        return report

    def teach(
        self,
        llm: ModelSpec,
        *,
        chains: int = 100,
        budget: Budget | None = None,
        price: Price | None = None,
    ) -> Usage:
        """Train on questions that a model words, at one call a chain. Returns what was spent."""
        caller = Caller(llm, meter=Meter(budget), price=price, cache=True)
        scorer = self.pipeline.scorer.copy()
        schema = scorer.schema(self.graph)
        practice = self_teaching.practice_for(schema, scorer.space)
        self_teaching.train_chains(
            scorer, schema, llm_wording.worded_examples(caller, practice, chains)
        )
        self.pipeline = replace(self.pipeline, scorer=scorer)
        return caller.meter.usage

    def refresh(self, *, scorer: bool = False) -> None:
        """Read the names again, so new nodes link when misspelt. `scorer` also teaches it anew."""
        taught = self.pipeline.scorer
        if scorer:
            taught = self_taught(
                self.graph, taught.space.embedder, taught.descriptions, afresh=True
            )
        self.pipeline = Pipeline(self.graph, NameIndex(self.graph.names(MAX_NAMES)), taught)

    def save(self, folder: PathLike) -> None:
        """Write the scorer, for `from_graph(graph, scorer=folder)`."""
        self.pipeline.scorer.save(folder)

    # LangChain does not hand the config down to a retriever, so the filter is taken from it here.

    def invoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return super().invoke(input, config, **_with_filter(kwargs, config))

    async def ainvoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        return await super().ainvoke(input, config, **_with_filter(kwargs, config))

    def batch(
        self,
        inputs: list[str],
        config: Configs = None,
        *,
        return_exceptions: bool = False,
        **kwargs: Any,
    ) -> list[list[Document]]:
        configs = get_config_list(config, len(inputs))
        filters = [_with_filter(kwargs, each) for each in configs]
        if return_exceptions or self.proposer or any(each != filters[0] for each in filters):
            return super().batch(inputs, configs, return_exceptions=return_exceptions, **kwargs)
        results = self.search_many(inputs, **filters[0]) if inputs else []
        return [
            self.invoke(result.question, each, found=result)  # for each input's own callbacks
            for result, each in zip(results, configs, strict=True)
        ]

    async def abatch(
        self,
        inputs: list[str],
        config: Configs = None,
        *,
        return_exceptions: bool = False,
        **kwargs: Any,
    ) -> list[list[Document]]:
        return await run_in_executor(
            None, self.batch, inputs, config, return_exceptions=return_exceptions, **kwargs
        )

    def _get_relevant_documents(
        self,
        query: str,
        *,
        run_manager: CallbackManagerForRetrieverRun,
        found: SearchResult | None = None,
        **options: Any,
    ) -> list[Document]:
        config = patch_config(None, callbacks=run_manager.get_child())
        return as_documents(found or self.search(query, config, **options))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        config = patch_config(None, callbacks=run_manager.get_child())
        return as_documents(await self.asearch(query, config, **options))


def _with_filter(options: Mapping[str, Any], config: RunnableConfig | None) -> dict[str, Any]:
    configured = ensure_config(config).get("configurable", {}).get(WHERE_KEY)
    return {**options, "where": narrowed(configured, options.get("where"))}
