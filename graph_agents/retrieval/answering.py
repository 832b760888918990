"""From ranked nodes to a result: which are answers, their paths, and what the reader must know."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graph_agents.retrieval import evidence, paths
from graph_agents.retrieval.context import verbalise
from graph_agents.retrieval.interpretations import Interpretations
from graph_agents.retrieval.linking import Mention
from graph_agents.retrieval.options import SearchOptions
from graph_agents.retrieval.parsing import Question
from graph_agents.retrieval.paths import Path, Trails
from graph_agents.retrieval.ranking import Ranking
from graph_agents.retrieval.results import Answer, Entity, SearchResult, Status
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.walking import Walker
from graph_agents.retrieval.word_space import WordSpace
from graph_agents.stores.protocol import Node

_NEARLY_AS_LIKELY = 0.6
_ALTERNATIVES_PER_READING = 3
_LEAST_ALTERNATIVE = 0.003
_DOUBT = 0.5  # what is left of a score when a name was guessed or a part was not applied


@dataclass(frozen=True)
class Answering:
    """Builds the result of one question."""

    walker: Walker
    schema: Schema
    space: WordSpace
    options: SearchOptions
    question: Question
    found: Interpretations
    ranking: Ranking

    def result(self) -> SearchResult:
        result = self._answered() if self.found.answerable >= 0.5 else self._refused()
        return replace(result, context=verbalise(result, self.options.context_tokens))

    def _refused(self) -> SearchResult:
        question = self.question
        notes = [f'The graph has nothing named "{m.text}".' for m in question.unknown]
        if question.mentions:
            names = " and ".join(f'"{mention.text}"' for mention in question.mentions)
            notes.append(f"No path from {names} fits the question.")
        elif not notes:
            notes = ["The question names nothing in the graph: ask about a node by its name."]
        if filtered := " and ".join(f'"{name}"' for name in self.options.where):
            notes.append(f"Only nodes that pass the filter on {filtered} were read.")
        alternatives, _ = self._explain(self._alternatives(self._order(), 0))
        status: Status = "no_path" if question.mentions and not question.unknown else "no_entity"
        return SearchResult(
            question.text, status, self._entities(), alternatives=alternatives, notes=notes
        )

    def _answered(self) -> SearchResult:
        order = self._order()
        total = self._count(self.ranking.scores[order])
        listed = order[: min(total, self.options.k)]
        explained, walked = self._explain([*listed, *self._alternatives(order, total)])
        shown = [path for group in walked[: len(listed)] for path in group]
        carrying = set(self.ranking.carried_by[order[:total]].tolist())
        notes = self._notes()
        corrections = [self._guess(each) for each in self.question.mentions if each.misspelt]
        return SearchResult(
            question=self.question.text,
            status="partial" if notes else "ok",
            entities=self._entities(),
            total=total,
            answers=explained[: len(listed)],
            truncated=any(c.truncated for i in carrying for c in self.found.likely[i].layers),
            alternatives=explained[len(listed) :],
            notes=notes + corrections,
            facts=self._facts(shown),
            sources=evidence.sources(self.walker.view, self.schema, shown),
        )

    def _order(self) -> list[int]:
        """Best first. Ties go by name, so that every store gives the same order."""
        nodes = self.walker.view.nodes(self.ranking.nodes)
        scores = self.ranking.scores.round(5).tolist()
        return sorted(range(len(nodes)), key=lambda i: (-scores[i], nodes[i].name, nodes[i].key))

    def _count(self, scores: np.ndarray) -> int:
        if self.options.cumulative is None:
            return int((scores >= min(0.5, _NEARLY_AS_LIKELY * scores[0])).sum())
        return int((scores.cumsum() - scores < self.options.cumulative * scores.sum()).sum())

    def _alternatives(self, order: list[int], total: int) -> list[int]:
        """A few nodes for each reading that the answers do not stand for."""
        taken = dict.fromkeys(range(len(self.found.likely)), 0)
        chosen = []
        for place in order[total:]:
            reading = int(self.ranking.carried_by[place])
            likely = self.ranking.scores[place] >= _LEAST_ALTERNATIVE * self.found.answerable
            if likely and taken[reading] < _ALTERNATIVES_PER_READING:
                taken[reading] += 1
                chosen.append(place)
        return chosen

    def _explain(self, places: Sequence[int]) -> tuple[list[Answer], list[list[Path]]]:
        view, ranking = self.walker.view, self.ranking
        nodes = ranking.nodes[list(places)].tolist()
        readings = ranking.carried_by[list(places)].tolist()
        trails = {
            i: [
                Trails(view, *chain)
                for chain in zip(self.found.likely[i].layers, ranking.kept[i], strict=True)
            ]
            for i in set(readings)
        }
        by_mention = [
            [t.to(node) for t in trails[i]] for node, i in zip(nodes, readings, strict=True)
        ]
        if self.options.paths == "shortest" and nodes:
            for m, layer in enumerate(self.found.likely[0].layers):
                found = paths.shortest(
                    self.walker, layer.lineage[0].nodes, nodes, self.options.max_hops
                )
                for node, lists in zip(nodes, by_mention, strict=True):
                    lists[m] = [found[node]] if node in found else lists[m]
        walked = [
            [
                listed[i]
                for i in range(paths.PATHS_PER_ENTITY)
                for listed in lists
                if i < len(listed)
            ]
            for lists in by_mention
        ]
        hops = paths.as_hops(view, [path for group in walked for path in group])
        scores = ranking.scores[list(places)] * (_DOUBT if self._notes() else 1)
        answers = [
            Answer(*_identity(node), round(score, 4), [[hops[link] for link in p] for p in group])
            for node, score, group in zip(view.nodes(nodes), scores.tolist(), walked, strict=True)
        ]
        return answers, walked

    def _entities(self) -> list[Entity]:
        """The nodes that the likeliest reading starts from; without one, all that were linked."""
        starts = {
            n for each in self.found.likely[:1] for c in each.layers for n in c.lineage[0].nodes
        }
        entities = []
        for mention in self.question.mentions:
            groups = [s for s in mention.seeds if s.nodes[0] in starts] or mention.seeds
            nodes = sorted(node for seeds in groups for node in self.walker.view.nodes(seeds.nodes))
            entities += [Entity(*_identity(node), mention.text) for node in nodes]
        return entities

    def _notes(self) -> list[str]:
        question = self.question
        notes = [f'The {c.kind} "{c.text}" was not applied.' for c in question.conditions]
        left = [m.text for m in self.found.unapplied + question.ignored]
        notes += [f'"{text}" was not applied.' for text in left if text not in " ".join(notes)]
        notes += [f'"{m.text}" is not in the graph and was not applied.' for m in question.unknown]
        return notes + [self._guess(mention) for mention in question.mentions if mention.guessed]

    def _guess(self, mention: Mention) -> str:
        names = sorted({node.name for node in self.walker.view.nodes(mention.seeds[0].nodes)})
        return f'The graph has no "{mention.text}"; this is about {" or ".join(names)}.'

    def _facts(self, shown: list[Path]) -> dict[str, dict[str, str]]:
        kinds = {condition.kind for condition in self.question.conditions}
        if not kinds:
            return {}
        asked = self.space.vectors([word.text for word in self.question.words])
        numeric = "negation" not in kinds
        return evidence.facts(self.walker.view, self.schema, shown, asked, numeric=numeric)


def _identity(node: Node) -> tuple[str, str, list[str]]:
    return node.key, node.name, list(node.labels)
