"""The self-taught scorer of a graph, kept between runs."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress

from graph_agents.errors import InputError
from graph_agents.files.saving import cache_dir
from graph_agents.retrieval.scorer import KIND, PRETRAINED, Scorer
from graph_agents.retrieval.teaching.self_teaching import self_teach
from graph_agents.stores.protocol import GraphStore, Step
from graph_agents.vectors.embedding import Embedder


def self_taught(
    store: GraphStore, embedder: Embedder, descriptions: Mapping[str, str], *, afresh: bool = False
) -> Scorer:
    """Load the graph's scorer from the cache, or teach it and save it there."""
    with store.read() as view:
        relations = view.relations()
    if unknown := sorted(set(descriptions) - {relation.name for relation in relations}):
        raise InputError(f"The graph has no relation or property {unknown[0]!r} to describe.")

    digest = hashlib.sha256((PRETRAINED / f"{KIND}.safetensors").read_bytes())
    made_of = [store.identity, embedder.signature["name"], dict(descriptions)]
    digest.update(json.dumps(made_of, sort_keys=True).encode())
    folder = cache_dir("scorers") / digest.hexdigest()[:32]
    if not afresh:
        with suppress(InputError):  # missing or damaged: it is only a cache
            cached = Scorer.load(folder, embedder)
            # A few new relations need no teaching; a database that was refilled does.
            if 2 * sum(Step(relation) in cached.profiles for relation in relations) > len(
                relations
            ):
                return cached

    scorer = Scorer.load(PRETRAINED, embedder)
    scorer.descriptions = dict(descriptions)
    self_teach(scorer, scorer.schema(store, relations))
    scorer.save(folder)
    return scorer
