import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from graph_agents.errors import BudgetExceededError, InputError, ModelError
from graph_agents.evaluation import router_simulation as simulated
from graph_agents.llm.usage import Budget
from graph_agents.routing.memory.history import History
from graph_agents.routing.roles import Role
from graph_agents.routing.router import Router
from tests.support import routing as world
from tests.support.routing import new_router

SAMPLE = [f"{world.TOPICS[n % 3]} {100 + n}" for n in range(15)]
WRITER = """
import sys, numpy as np
from graph_agents.routing.memory.history import History
from graph_agents.routing.memory.log import Hub, Log
from graph_agents.vectors.embedding import Embedder
log = Log([Hub("executor", "a")], np.ones((1, 3)), np.ones((1, 7)), np.ones((1, 1, 7), "f"))
for n in range(30):
    History(sys.argv[1]).add([f"{sys.argv[2]}{n}"], ["q"], log, Embedder())
"""


def judge(query, answer):
    return answer.endswith("42")


def scored(router, query, model, score):
    router.feedback({"query": query, "role": "executor", "model": model}, score)


def test_feedback_persists_is_bounded_and_keeps_no_text(tmp_path):
    path = tmp_path / "history.sqlite"
    router = new_router(history=History(path, max_queries=8))
    with ThreadPoolExecutor(8) as threads:
        runs = [json.loads(json.dumps(router.invoke(f"easy {n} confidential"))) for n in range(12)]
        list(threads.map(router.feedback, runs, [1] * 12))
    again = new_router(history=path)
    assert (len(again.history), again.trained) == (8, True)
    assert b"confidential" not in path.read_bytes()


def test_processes_share_a_history(tmp_path):
    path = tmp_path / "history.sqlite"
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, path, name]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(History(path)) == 60


def test_a_tenants_feedback_moves_only_its_own_decisions_until_it_is_forgotten(trained):
    router = trained()
    mine = router.for_tenant("acme")
    for n in range(120):
        scored(mine, f"easy {500 + n}", ("tiny", "small")[n % 2], 0)
    assert mine.decide("easy 700")["model"] == "large"
    assert router.for_tenant("acme").decide("easy 700")["model"] == "large"
    assert router.for_tenant("other").decide("easy 700") == router.decide("easy 700")
    assert router.decide("easy 700")["model"] != "large"
    with pytest.raises(InputError, match="every tenant"):
        mine.save("never-written")
    mine.forget()
    assert mine.decide("easy 700")["model"] != "large"
    assert len(router.history) == 240


def test_forgetting_erases_text_that_was_kept(tmp_path):
    router = new_router(history=History(tmp_path / "h.sqlite", keep_text=True))
    scored(router, "confidential", "tiny", 1)
    assert router.history.texts() == ["confidential"]
    router.forget()
    assert b"confidential" not in router.history.path.read_bytes()


def test_forgetting_a_loaded_router_leaves_nothing_learned_in_its_folder(trained):
    trained().forget()
    assert not trained().trained


def test_feedback_on_a_cascade_counts_against_the_reply_that_was_overruled(trained):
    router = trained()
    run = router.invoke(world.tricky())
    router.feedback(run, 1)
    log = router.history.read(router.pool.hubs, router.knowledge.embedder).take([-1])
    assert {hub.model for hub, count in log.counts().items() if count} == {run["steps"][0]["model"]}
    assert log.over([("executor", run["steps"][0]["model"])]).scores.item() == 0


def test_exploring_tries_other_backbones_and_planning():
    router = new_router(explore=0.5)
    firsts = [router.invoke(f"easy {n}")["steps"][0] for n in range(40)]
    assert {step["model"] for step in firsts} == set(world.PRICES)
    assert {step["role"] for step in firsts} == {"executor", "planner"}


def test_calibration_is_priced_first_and_stops_at_the_default_cap():
    router = new_router()
    assert router.calibration_cost(SAMPLE).calls == 15 * (3 + 6)
    with pytest.raises(BudgetExceededError, match="Nothing was spent"):
        router.calibrate([f"easy {n}" for n in range(100)], judge)
    assert router.meter.usage.calls == 0


def test_calibration_trains_a_router_and_tries_a_users_role():
    router = new_router(roles=[Role("critic", "Check the replies.", "review")], max_depth=0)
    used = router.calibrate(SAMPLE, judge)
    assert used.calls == router.calibration_cost(SAMPLE).calls == 15 * 9
    assert {hub.role for hub in router.knowledge.now.learned.hubs} == {"executor", "critic"}
    assert router.invoke("hard 501")["answer_from"] == "large"


def test_calibration_keeps_within_its_budget_and_keeps_what_it_paid_for():
    router = new_router()
    assert router.calibrate(SAMPLE, judge, budget=Budget(calls=20)).calls == 20

    def broken_judge(query, answer):
        return {"easy 100": 1, "hard 101": 1}[query]

    router = new_router()
    with pytest.raises(KeyError):
        router.calibrate(SAMPLE, broken_judge)
    assert len(router.history) == 2
    assert router.meter.usage.calls == 8


def test_an_outage_during_calibration_is_an_error_and_no_score():
    down = world.scripted("down", reply=world.fails)
    router = new_router(world.backbones(tiny=down, small=down, large=down))
    with pytest.raises(ModelError):
        router.calibrate(SAMPLE[:2], judge)
    assert len(router.history) == 0


def test_in_simulation_it_learns_to_plan_where_that_pays_and_only_there():
    router = Router(simulated.backbones(), embeddings=simulated.TopicEmbeddings(), cost_weight=0.1)
    router.calibrate(simulated.queries(96), simulated.judge, budget=Budget(calls=1000))
    for topic in simulated.TOPICS:
        best = simulated.best_returns(topic, 0.1)
        first = router.invoke(f"{topic} query 55")["steps"][0]
        assert (first["role"] == "planner") == (best["split"] > best["direct"]), topic
