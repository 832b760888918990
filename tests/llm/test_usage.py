import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from graph_agents.errors import BudgetExceededError, InputError
from graph_agents.llm.calls import Caller
from graph_agents.llm.usage import Budget, Meter, Price, Usage, usage_of
from tests.support.models import ScriptedModel, tool_call


def test_reported_usage_is_added_and_priced():
    caller = Caller(ScriptedModel(reply="one two"), price=Price(input=1e6, output=10e6))
    assert caller.ask("a b c").usage == Usage(1, 3, 2, 23.0)
    caller.ask("a b c")
    assert caller.meter.usage == Usage(2, 6, 4, 46.0)


@pytest.mark.parametrize("reply", ["", "some words", tool_call("search", query="graphs")])
def test_missing_usage_is_estimated_and_flagged(reply):
    usage = usage_of("a question", reply, Price(1, 1))
    assert usage.estimated
    assert min(usage.input_tokens, usage.output_tokens, usage.dollars) > 0


def test_an_unknown_price_is_not_zero_dollars():
    model = ScriptedModel()
    assert (Usage(dollars=1) + Caller(model).ask("a").usage).dollars is None
    with pytest.raises(InputError, match="price"):
        Caller(model, meter=Meter(Budget(dollars=5))).ask("a")
    assert len(model.prompts) == 1


@pytest.mark.parametrize("budget", [Budget(calls=0), Budget(tokens=100), Budget(dollars=0.0001)])
def test_a_call_past_the_budget_is_not_made(budget):
    model = ScriptedModel()
    with pytest.raises(BudgetExceededError):
        Caller(model, price=Price(1, 1)).ask("word " * 200, meter=Meter(budget))
    assert model.prompts == []


def test_calls_in_flight_count_against_the_budget():
    everyone_tried = threading.Barrier(32, timeout=60)
    model = ScriptedModel(reply=lambda _: str(everyone_tried.wait()))
    caller = Caller(model, meter=Meter(Budget(calls=5)))

    def attempt(_):
        try:
            caller.ask("a")
        except BudgetExceededError:
            everyone_tried.wait()

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(attempt, range(32)))
    assert len(model.prompts) == caller.meter.usage.calls == 5


def test_a_meter_carries_on_from_a_checkpoint():
    meter = Meter(Budget(calls=3), spent=Usage(calls=2))
    assert meter.allows(Usage(calls=1))
    assert not meter.allows(Usage(calls=2))


def test_a_large_job_needs_a_budget():
    call = Caller(ScriptedModel()).estimate("a short prompt")
    Meter().check_job("Labelling", call * 500)
    with pytest.raises(BudgetExceededError, match=r"Labelling would take 501 calls.*give a budget"):
        Meter().check_job("Labelling", call * 501)
    Meter(Budget(calls=10)).check_job("Labelling", call * 501)


@pytest.mark.parametrize("limit", [-1, float("nan")])
def test_a_budget_must_be_a_real_limit(limit):
    with pytest.raises(InputError):
        Budget(dollars=limit)
