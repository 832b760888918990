"""The scorer: three small networks, and what they know of one graph's relations."""

import copy
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike, load_bundle, save_bundle
from graph_agents.progress import progress
from graph_agents.retrieval import chain_model, mention_model
from graph_agents.retrieval.batches import embed_questions
from graph_agents.retrieval.expansion import Reading
from graph_agents.retrieval.node_model import NodeModel
from graph_agents.retrieval.schema import End, Profiles, Schema, profile
from graph_agents.retrieval.word_space import WordSpace
from graph_agents.stores.protocol import GraphStore, Relation, Step
from graph_agents.vectors.embedding import Embedder

KIND = "scorer"
PRETRAINED = Path(__file__).with_name("pretrained")
_ANCHOR_SCALE = 400  # stored as int8; no coordinate of a unit vector here passes 127 / 400


class Networks(nn.Module):
    """They are small enough that a GPU would only add latency, so they run on the CPU."""

    temperature: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.mentions = mention_model.MentionModel()
        self.chains = chain_model.ChainModel()
        self.nodes = NodeModel()
        self.register_buffer("temperature", torch.ones(()))
        self.eval()


class Scorer:
    """It holds no entity's name and no parameter for any entity."""

    def __init__(
        self,
        networks: Networks,
        space: WordSpace,
        profiles: Profiles | None = None,
        descriptions: Mapping[str, str] | None = None,
    ) -> None:
        self.networks = networks
        self.space = space
        self.profiles = dict(profiles or {})
        self.descriptions = dict(descriptions or {})
        self._schema: tuple[Sequence[Relation], Schema] | None = None
        self._lock = threading.Lock()

    @classmethod
    def load(cls, folder: PathLike, embedder: Embedder) -> "Scorer":
        settings, arrays = load_bundle(folder, KIND)
        with torch.random.fork_rng(devices=[]):  # loading must not move the user's random state
            networks = Networks()
        try:
            if Path(folder) != PRETRAINED:
                embedder.check(settings["embedding"], f"The scorer in {folder}")
            networks.load_state_dict(
                {n: torch.from_numpy(arrays[n]) for n in networks.state_dict()}
            )
            anchor_vectors = arrays["anchors"].astype(np.float32) / _ANCHOR_SCALE
            profiles = _profiles_from(settings["ends"], arrays["mean_names"])
        except (KeyError, RuntimeError) as error:
            raise InputError(f"The scorer in {folder} is damaged: train it again.") from error
        space = WordSpace(embedder, settings["anchors"], anchor_vectors)
        return cls(networks, space, profiles, settings["descriptions"])

    def save(self, folder: PathLike, dtype: torch.dtype = torch.float32) -> None:
        ends = list(self.profiles.values())
        place = {step: i for i, step in enumerate(self.profiles)}
        settings = {
            "embedding": self.space.embedder.signature,
            "anchors": self.space.anchors,
            "descriptions": self.descriptions,
            "ends": [
                [
                    step,
                    end.label,
                    sorted(place[s] for s in end.steps if s in place),
                    end.is_quantity,
                ]
                for step, end in self.profiles.items()
            ],
        }
        arrays = {n: tensor.to(dtype).numpy() for n, tensor in self.networks.state_dict().items()}
        scaled = (self.space.anchor_vectors * _ANCHOR_SCALE).round().clip(-127, 127)
        arrays["anchors"] = scaled.astype(np.int8)
        arrays["mean_names"] = np.array([end.mean_name for end in ends], np.float32)
        save_bundle(folder, KIND, settings, arrays)

    def copy(self) -> "Scorer":
        """One that can be trained while this one goes on answering."""
        return Scorer(copy.deepcopy(self.networks), self.space, self.profiles, self.descriptions)

    def schema(self, store: GraphStore, relations: Sequence[Relation] | None = None) -> Schema:
        """The schema of the store's present relations. Any that is new is sampled now."""
        if relations is None:
            with store.read() as view:
                relations = view.relations()
        with self._lock:
            if self._schema is None or self._schema[0] != relations:
                if not relations:
                    raise InputError(
                        "The graph is empty: it has no relation or property to follow."
                    )
                self._profile(store, [r for r in relations if Step(r) not in self.profiles])
                present = set(relations)
                profiles = {s: end for s, end in self.profiles.items() if s.relation in present}
                self._schema = relations, Schema(profiles, self.space, self.descriptions)
            return self._schema[1]

    @torch.no_grad()
    def name_odds(
        self, schema: Schema, words: Sequence[list[str]], written: Sequence[list[str]]
    ) -> list[np.ndarray]:
        """For each word of each question, the log-odds that it is part of a name."""
        vectors, marks = embed_questions(self.space, words)
        padding = marks == chain_model.PADDING
        odds = self.networks.mentions(
            vectors, mention_model.shapes(written), padding, schema.tensors
        )
        return [row[: len(question)] for row, question in zip(odds.numpy(), words, strict=True)]

    @torch.no_grad()
    def read(self, schema: Schema, masked: Sequence[list[str]]) -> list[Reading]:
        """What each masked question asks, as energies of chains."""
        if not masked:
            return []
        raw = self.networks.chains(*embed_questions(self.space, masked), schema.tensors)
        cool = self.networks.temperature
        energies = raw._replace(
            length=raw.length / cool, step=raw.step / cool, back=raw.back.clamp(-8, 15) / cool
        )
        ahead = chain_model.completions(energies, schema.tensors)
        totals = chain_model.first_steps(energies, ahead).logsumexp(-1).tolist()
        columns = [tensor.numpy() for tensor in (*energies, ahead)]
        return [Reading(*row) for row in zip(*columns, totals, strict=True)]

    def _profile(self, store: GraphStore, relations: list[Relation]) -> None:
        with progress("Sampling relations", len(relations)) as advance:
            for relation in relations:
                with store.read() as view:  # not the caller's view, which may hold one tenant
                    self.profiles |= profile(view, relation, self.space)
                advance(1)


def _profiles_from(rows: list[Any], mean_names: np.ndarray) -> Profiles:
    steps = [Step(Relation(*relation), forward) for (relation, forward), *_ in rows]
    return {
        step: End(label, mean, frozenset(steps[i] for i in onward), is_quantity)
        for step, mean, (_, label, onward, is_quantity) in zip(steps, mean_names, rows, strict=True)
    }
