import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.chat_models import init_chat_model
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.messages import HumanMessage

from graph_agents.errors import InputError
from graph_agents.routing.backbone import Backbone
from graph_agents.routing.replaying import replay_routes
from graph_agents.routing.request import MAX_QUERY_CHARACTERS
from graph_agents.routing.router import Router
from tests.support import routing as world
from tests.support.routing import TOPICS, WordEmbeddings, models_of, new_router, write_log

QUERIES = [f"{TOPICS[n % 3]} {500 + n}" for n in range(200)]


def test_an_untrained_router_keeps_to_its_default_and_says_so():
    decision = new_router(default="small", cost_weight=5).decide("easy 1")
    assert (decision["model"], decision["trained"]) == ("small", False)
    assert "untrained" in decision["reason"]
    assert new_router().decide("easy 1")["model"] == "large"


def test_the_decision_alone_calls_nothing_and_follows_the_query_and_the_dial(trained):
    router = trained()
    assert router.decide("easy 501")["model"] != "large"
    assert router.decide("hard 501")["model"] == "large"
    assert router.decide("hard 501", {"configurable": {"cost_weight": 3}})["model"] != "large"
    assert router.meter.usage.calls == 0


def test_quality_sets_the_weight(trained):
    assert trained(quality=0.98).weight() < trained(quality=0.6).weight()
    assert trained(quality=0.98).invoke("hard 501")["answer_from"] == "large"


def test_quality_holds_for_one_call_too_where_nothing_checks_a_cheap_model(trained):
    router = trained(quality=0.98)
    assert router.invoke("tricky 501")["steps"][0]["model"] != "large"
    chosen = [router.decide(f"tricky {n}")["model"] for n in range(500, 540)]
    assert chosen.count("large") > 30


def test_replay_and_live_runs_take_the_same_steps(trained, tmp_path):
    router, (queries, outcomes, _) = trained(), write_log(tmp_path, 30)
    texts = {
        str(row["id"]): row["query"] for row in map(json.loads, queries.read_text().splitlines())
    }
    for line in replay_routes(router, texts, [0.1], outcomes):
        run = router.invoke(texts[line["id"]], {"configurable": {"cost_weight": 0.1}})
        assert (models_of(line), line["answer_from"]) == (models_of(run), run["answer_from"])


@pytest.mark.parametrize("transductive", [True, False])
def test_saved_and_loaded_routers_agree(tmp_path, transductive):
    queries, outcomes, _ = write_log(tmp_path, 120)
    router = new_router(transductive=transductive).fit(queries, outcomes)
    texts = st.builds("{} {}{}".format, st.sampled_from(TOPICS), st.integers(0), st.text())
    weights = st.fixed_dictionaries({"cost_weight": st.floats(0, 3)})
    dials = weights | st.fixed_dictionaries({"quality": st.floats(0.5, 1)})

    @settings(max_examples=8, deadline=None, derandomize=True, database=None)
    @given(
        st.lists(st.tuples(texts, st.floats(0, 1)), max_size=2), st.lists(texts, min_size=2), dials
    )
    def agree(scored, asked, dial):
        for text, score in scored:
            router.feedback(router.decide(text), score)
        router.save(tmp_path / "saved")
        loaded = Router.load(tmp_path / "saved", world.backbones(), embeddings=WordEmbeddings())
        assert (loaded.knowledge.now.learned.past is not None) == transductive
        config = {"configurable": dial}
        for text in asked:
            assert loaded.invoke(text, config) == router.invoke(text, config)

    agree()


def test_a_configurable_chat_model_plays_every_role_and_takes_tools():
    backbone = Backbone("chosen later", init_chat_model())
    assert backbone.is_language_model and backbone.takes_tools


def test_loading_says_which_backbones_it_does_not_know(trained, caplog):
    trained([Backbone("smal"), Backbone("large")])
    assert "['smal']: the saved ones are ['tiny', 'small', 'large']" in caplog.text


def test_loading_refuses_another_embedding_and_a_cut_file(trained, tmp_path):
    with pytest.raises(InputError, match="another embedding model"):
        Router.load(tmp_path / "router", embeddings=DeterministicFakeEmbedding(size=3))
    file = tmp_path / "router" / "router.safetensors"
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        trained()


def test_threads_and_tasks_give_the_serial_results(trained):
    serial = list(map(trained().invoke, QUERIES))
    router = trained()
    with ThreadPoolExecutor(32) as threads:
        assert list(threads.map(router.invoke, QUERIES)) == serial

    async def together(queries):
        router.invoke("easy 1")  # the sync form works inside a running loop
        return await asyncio.gather(*map(router.ainvoke, queries))

    assert asyncio.run(together(QUERIES)) == serial
    assert asyncio.run(together(QUERIES[:3])) == serial[:3]  # and on a second loop


def test_a_backbone_is_added_removed_and_repriced_with_the_same_policy(trained):
    router = trained(cost_weight=0.2)
    policy = router.knowledge.now.learned.policy
    router.add_backbone(Backbone("new", world.scripted("large"), input_price=0.1))
    assert router.decide("hard 501")["model"] == "large"  # nothing is known of the new one
    for n in range(40):
        router.feedback({"query": f"hard {600 + n}", "role": "executor", "model": "new"}, 1)
    assert router.decide("hard 501")["model"] == "new"
    router.reprice("new", input_price=500, output_price=500)
    assert router.decide("hard 501")["model"] == "large"
    router.remove_backbone("large")
    assert router.decide("hard 501")["model"] != "large"
    assert router.knowledge.now.learned.policy is policy


@pytest.mark.parametrize(
    "log",
    [
        {"keep": lambda n, model: model == list(world.PRICES)[n // 3 % 3]},
        {"keep": lambda n, model: model != list(world.PRICES)[n // 3 % 3], "count": 90},
        {"fields": (), "count": 30},
    ],
    ids=["one model a query", "holes", "few rows and no replies"],
)
def test_thin_logs_are_enough(tmp_path, log):
    router = new_router(cost_weight=0.3).fit(*write_log(tmp_path, **log)[:2])
    assert [router.invoke(q)["answer_from"] == "large" for q in ("easy 501", "hard 501")] == [
        False,
        True,
    ]


def test_task_answer_and_split_never_reach_the_router(tmp_path):
    def arrays(**query):
        router = new_router().fit(*write_log(tmp_path, 60, query=query)[:2])
        return router.knowledge.now.learned.to_saved()[1]

    plain, marked = arrays(), arrays(task="hard", answer="42", split="test")
    assert all(np.array_equal(plain[name], marked[name]) for name in plain)


def test_a_missing_price_counts_as_the_dearest(tmp_path):
    tiny, small, large = world.backbones()
    pool = [Backbone("tiny", tiny.model), small, large]
    router = new_router(pool).fit(*write_log(tmp_path, 30)[:2])
    assert router.decide("easy 501")["model"] == "small"
    (step,) = new_router(pool, default="tiny").invoke("easy 1")["steps"]
    assert step["estimated"]
    assert step["cost"] == pytest.approx((step["input_tokens"] + step["output_tokens"]) * 10 / 1e6)


def test_recorded_costs_stand_in_for_prices(tmp_path):
    pool = [Backbone(name) for name in world.PRICES]
    router = new_router(pool).fit(*write_log(tmp_path, 30, fields=["cost_usd"])[:2])
    assert [router.decide(q)["model"] for q in ("easy 501", "hard 501")] == ["tiny", "large"]


def test_only_backbones_that_can_take_the_request_are_picked(trained):
    router = trained(
        [
            Backbone("tiny", context_tokens=50),
            Backbone("small", context_tokens=50, images=True),
            Backbone("large", context_tokens=500, images=False),
        ]
    )
    picture = HumanMessage([{"type": "text", "text": "hard 1"}, {"type": "image", "url": "x.png"}])
    assert router.decide([picture])["model"] == "small"
    assert router.decide([("system", "word " * 100), ("user", "easy 1")])["model"] == "large"
    with pytest.raises(InputError, match="No backbone can take"):
        router.decide("word " * 1000)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: new_router().decide(" "),
        lambda: new_router().decide("x" * (MAX_QUERY_CHARACTERS + 1)),
        lambda: new_router(default="missing"),
        lambda: new_router(quality=98),
        lambda: new_router(cost_weight=float("nan")),
        lambda: new_router(cost_weight=1, quality=0.9),
        lambda: new_router(max_depth=9),
        lambda: new_router([Backbone("a"), Backbone("a")]),
        lambda: new_router([Backbone(str(n)) for n in range(65)]),
        lambda: new_router([Backbone("a", roles=["planner"])]),
        lambda: Backbone("a", input_price=-1),
        lambda: new_router().feedback({"query": "q"}, 1),
        lambda: new_router().feedback(new_router().decide("q"), float("nan")),
    ],
)
def test_mistakes_are_refused(mistake):
    with pytest.raises(InputError):
        mistake()
