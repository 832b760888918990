import os
from pathlib import Path

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings

from graph_agents import (
    SAMPLE_GRAPH,
    Budget,
    BudgetExceededError,
    Embedder,
    GraphRetriever,
    InputError,
)
from graph_agents.retrieval import scorer_cache
from graph_agents.retrieval.teaching import fitting
from tests.support import graphs
from tests.support.models import ScriptedModel

SHIPS = [
    f"{a} {b}"
    for a in ("Amber", "Silver", "Iron", "Golden", "Misty")
    for b in ("Gull", "Tern", "Wave", "Star", "Reef", "Cove")
]
OPAQUE = [(ship, f"r{r}", f"Zed {100 * r + i}") for i, ship in enumerate(SHIPS) for r in (1, 2, 3)]
ASKED = {1: "Who is the captain of {}?", 2: "Who built {}?", 3: "Who insures {}?"}


def pairs(ships, shift=0):
    return [
        (ASKED[(r - 1 + shift) % 3 + 1].format(ship), [f"Zed {100 * r + SHIPS.index(ship)}"])
        for ship in ships
        for r in ASKED
    ]


def accuracy(retriever, asked):
    results = retriever.search_many([question for question, _ in asked])
    return sum(map(fitting.is_hit, results, [answers for _, answers in asked])) / len(asked)


@pytest.mark.parametrize("shift", [0, 1])  # luck cannot get both meanings right
def test_pairs_teach_relations_whose_names_say_nothing(untaught, tmp_path, shift):
    retriever, unseen = untaught(OPAQUE), pairs(SHIPS[20:], shift)
    report = retriever.fit(pairs(SHIPS[:20], shift))
    assert (report.after, accuracy(retriever, unseen)) == (1, 1)

    retriever.save(tmp_path)
    loaded = GraphRetriever.from_graph(OPAQUE, scorer=tmp_path)
    assert loaded.search(unseen[0][0]) == retriever.search(unseen[0][0])


def test_fit_keeps_the_old_scorer_when_training_does_harm(untaught, monkeypatch):
    def ruin(scorer, *_):
        for parameter in scorer.networks.chains.parameters():
            parameter.data.zero_()

    monkeypatch.setattr(fitting, "train_chains", ruin)
    retriever = untaught(SAMPLE_GRAPH)
    before = retriever.pipeline
    rows = [line.split("\t") for line in SAMPLE_GRAPH.read_text(encoding="utf-8").splitlines()]
    report = retriever.fit((f"Where was {h} born?", t) for h, r, t in rows if r == "born_in")
    assert not report.kept
    assert retriever.pipeline is before


def test_fit_explains_pairs_it_cannot_use(scientists):
    with pytest.raises(InputError, match="at least 5"):
        scientists.fit([("Who discovered radium?", ["Marie Curie"])])
    with pytest.raises(InputError, match="names of nodes"):
        scientists.fit([("Who discovered radium?", ["Q7186"])] * 6)


def test_a_few_words_describe_a_relation():
    described = {"r1": "captain", "r2": "built by", "r3": "insured by"}
    assert accuracy(GraphRetriever.from_graph(OPAQUE, descriptions=described), pairs(SHIPS)) == 1
    with pytest.raises(InputError, match="r9"):
        GraphRetriever.from_graph(OPAQUE, descriptions={"r9": "captain"})


def test_a_model_words_questions_within_a_budget_and_sees_no_name(untaught):
    def word(prompt):
        asked = [q for r, q in ASKED.items() if prompt.endswith(f"\n\n(XYZ) -[r{r}]-> (ANSWER)")]
        return f"Sure!\n1. {asked[0].format('XYZ')}" if asked else ""

    retriever, model = untaught(OPAQUE), ScriptedModel(reply=word)
    usage = retriever.teach(model, chains=40, budget=Budget(calls=12))
    assert usage.calls == len(model.calls) == 12
    assert not any(name in str(model.calls) for name in ("Gull", "Zed"))
    assert accuracy(retriever, pairs(SHIPS)) == 1


def test_a_large_wording_job_stops_before_it_spends(scientists):
    model = ScriptedModel(reply=lambda _: "")
    with pytest.raises(BudgetExceededError):
        scientists.teach(model, chains=100_000)
    assert not model.calls


def test_the_cached_scorer_is_reused_and_holds_no_names(firms, monkeypatch):
    monkeypatch.setattr(scorer_cache, "self_teach", lambda *_: pytest.fail("taught again"))
    again = GraphRetriever.from_graph(graphs.firms())
    assert again.search("What did HG acquire?") == firms.search("What did HG acquire?")
    files = [f for f in Path(os.environ["GRAPH_AGENTS_CACHE"]).rglob("*") if f.is_file()]
    stored = b"".join(file.read_bytes() for file in files).lower()
    assert b"subsidiary_of" in stored
    assert not any(name in stored for name in (b"halden", b"brightwell", b"sk-hidden", b"hunter2"))


class Shuffled(Embeddings):
    """Another model: the same meanings in a space of another size and orientation."""

    def embed_documents(self, texts):
        return Embedder().embed(texts)[:, :40:-1].tolist()

    def embed_query(self, text):
        return self.embed_documents([text])[0]


def test_any_embeddings_replace_the_default(tmp_path):
    retriever = GraphRetriever.from_graph(SAMPLE_GRAPH, embeddings=Shuffled())
    assert (
        retriever.search("Where was James Chadwick's advisor born?").answers[0].name
        == "Brightwater"
    )
    retriever.save(tmp_path)
    for other in (None, DeterministicFakeEmbedding(size=343)):
        with pytest.raises(InputError, match="another embedding model"):
            GraphRetriever.from_graph(SAMPLE_GRAPH, scorer=tmp_path, embeddings=other)
