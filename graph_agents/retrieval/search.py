"""The pipeline: link, expand, score, explain. It knows nothing of LangChain."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from graph_agents.parallel.workers import batched
from graph_agents.retrieval.answering import Answering
from graph_agents.retrieval.interpretations import interpret
from graph_agents.retrieval.names import NameIndex
from graph_agents.retrieval.options import SearchOptions
from graph_agents.retrieval.parsing import Question, check_question, parse
from graph_agents.retrieval.proposals import Proposer, with_proposals
from graph_agents.retrieval.ranking import Unrolled
from graph_agents.retrieval.results import SearchResult
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.scorer import Scorer
from graph_agents.retrieval.walking import Walker
from graph_agents.stores.protocol import GraphStore

BATCH = 64  # questions to a transaction, and to a pass of each network


@dataclass(frozen=True)
class Pipeline:
    store: GraphStore
    names: NameIndex
    scorer: Scorer

    def search(
        self,
        questions: Sequence[str],
        options: SearchOptions,
        entities: Sequence[str] = (),
        proposer: Proposer | None = None,
    ) -> list[SearchResult]:
        """Answer questions, in order."""
        for question in questions:
            check_question(question)
        results = []
        for texts in batched(questions, BATCH):
            proposed = []
            if proposer:  # between two reads, so that no transaction waits for a model
                with self.reading(texts, options, entities) as (_, schema, parsed):
                    pass
                proposed = [proposer.propose(schema, question) for question in parsed]
            results += self._search(texts, options, entities, proposed)
        return results

    @contextmanager
    def reading(
        self, texts: Sequence[str], options: SearchOptions, entities: Sequence[str] = ()
    ) -> Iterator[tuple[Walker, Schema, list[Question]]]:
        """Open one read of the graph, and link the questions in it."""
        with self.store.read(options.where) as view:
            schema = self.scorer.schema(self.store, view.relations())
            questions = parse(view, self.names, self.scorer, schema, texts, entities)
            yield Walker(view, options.fan_out), schema, questions

    def _search(
        self,
        texts: Sequence[str],
        options: SearchOptions,
        entities: Sequence[str],
        proposed: list[list[list[str]]],
    ) -> list[SearchResult]:
        space = self.scorer.space
        with self.reading(texts, options, entities) as (walker, schema, questions):
            found = [interpret(walker, schema, q, options.max_hops) for q in questions]
            for i, chains in enumerate(proposed):
                found[i] = with_proposals(walker, schema, questions[i], found[i], chains)
            subgraph = Unrolled(walker.view, schema, space, [each.likely for each in found])
            rankings = subgraph.rank(self.scorer.networks.nodes, states=options.node_states)
            return [
                Answering(walker, schema, space, options, *stages).result()
                for stages in zip(questions, found, rankings, strict=True)
            ]
