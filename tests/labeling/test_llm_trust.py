import pytest

from graph_agents import Budget, BudgetExceededError, ModelError
from graph_agents.labeling.trust import CHECK_CALLS
from graph_agents.llm.text import estimate_tokens
from tests.labeling.toy import (
    CLASSES,
    accuracy,
    hard_graph,
    labeler,
    right_answer,
    subject,
    toy_graph,
)
from tests.support.models import ScriptedModel


@pytest.fixture(scope="module")
def alone():
    return labeler(hard_graph()).run()


def test_a_good_model_is_asked_about_the_least_sure_nodes(alone):
    model = ScriptedModel(reply=right_answer)
    result = labeler(hard_graph(), llm=model).run()
    assert accuracy(result) > accuracy(alone) + 0.05
    assert result.usage["calls"] == len(model.prompts) == 60
    least_sure = sorted(alone.labels, key=lambda key: alone.labels[key]["confidence"])[:30]
    assert {k for k, node in result.labels.items() if node["decided_by"] == "llm"} == {*least_sure}


@pytest.mark.parametrize("reply", ["Label_0", "", "I cannot say.", "Label_99"])
def test_a_useless_model_changes_nothing_and_is_dropped(alone, reply, caplog):
    model = ScriptedModel(reply=reply)
    result = labeler(hard_graph(), llm=model).run()
    assert result.labels == alone.labels
    assert len(model.prompts) == CHECK_CALLS and "does not help" in caplog.text


def test_a_model_that_repeats_the_evidence_earns_nothing():
    graph = toy_graph(telling=0.15, links=0.5)
    guesses = labeler(graph).study().weighing.held_out.argmax(axis=1)
    model = ScriptedModel(reply=lambda prompt: f"Label_{guesses[int(subject(prompt)[1:])]}")
    trust = labeler(graph, llm=model).run().trust
    assert trust["llm_right"] == trust["evidence_right"] > 10 and trust["weight"] == 0


def test_prompts_share_a_prefix_and_hide_the_names_and_the_answer():
    graph = hard_graph()
    for _, node in graph.nodes(data=True):
        node["label"] = node["label"] and f"Secret {node['label']}"
    model = ScriptedModel(reply=right_answer)
    labeler(graph, llm=model).run()
    assert len({call["messages"][0].text for call in model.calls}) == 1
    for prompt in model.prompts:
        assert "Secret" not in prompt and prompt.count(f'"{subject(prompt)} ') == 1


def test_with_no_labels_the_model_is_told_what_the_classes_mean():
    classes = {name: f"{name}0 {name}1" for name in CLASSES}
    graph, model = toy_graph(known=0, links=0.3), ScriptedModel(reply=right_answer)
    result = labeler(graph, classes=classes, llm=model).run()
    assert 'Label_1 means "boat: boat0 boat1"' in model.prompts[0]
    assert accuracy(result) > accuracy(labeler(graph, classes=classes).run())


@pytest.mark.parametrize(("budget", "calls"), [(0, 0), (20, 0), (40, 40)])
def test_a_budget_of_calls_is_hard(budget, calls):
    model = ScriptedModel(reply=right_answer)
    result = labeler(hard_graph(), llm=model, budget=budget).run()
    assert len(model.prompts) == calls and all(n["label"] for n in result.labels.values())


def test_a_budget_of_tokens_is_hard():
    model = ScriptedModel(reply=right_answer)
    result = labeler(hard_graph(), llm=model, budget=Budget(tokens=3000)).run()
    assert 0 < result.usage["input_tokens"] + result.usage["output_tokens"] <= 3000


def test_a_large_job_with_no_budget_stops_before_it_spends():
    model = ScriptedModel()
    large = labeler(hard_graph(), llm=model, planner="llm")
    assert large.estimate().calls == 150 * 4
    with pytest.raises(BudgetExceededError, match="give a budget"):
        large.run()
    assert not model.prompts


def test_one_failed_call_loses_no_other_node(alone):
    unlucky = min(alone.labels, key=lambda key: alone.labels[key]["confidence"])

    def reply(prompt):
        if subject(prompt) == unlucky:
            raise TimeoutError("too slow")
        return right_answer(prompt)

    result = labeler(hard_graph(), llm=ScriptedModel(reply=reply)).run()
    node = result.labels[unlucky]
    assert node["label"] == alone.labels[unlucky]["label"] and "too slow" in node["error"]
    assert sum(node["decided_by"] == "llm" for node in result.labels.values()) == 29


@pytest.mark.parametrize(("planner", "nodes"), [("evidence", None), ("llm", ["n200"])])
def test_an_outage_is_an_error(planner, nodes):
    def down(prompt):
        raise ConnectionError("refused")

    model = ScriptedModel(reply=down)
    with pytest.raises(ModelError, match="refused"):
        labeler(hard_graph(), llm=model, planner=planner).run(nodes)
    assert len(model.prompts) < CHECK_CALLS


def test_a_second_run_pays_for_nothing(tmp_path):
    options = {"llm": ScriptedModel(reply=right_answer), "cache": tmp_path / "replies"}
    first, second = (labeler(hard_graph(), **options).run() for _ in range(2))
    assert second.labels == first.labels and second.usage["calls"] == 0


def test_long_texts_are_cut_to_the_models_context():
    graph = hard_graph()
    for _, node in graph.nodes(data=True):
        node["text"] += " 漢字" * 300
    model = ScriptedModel(reply=right_answer, profile={"max_input_tokens": 700})
    labeler(graph, llm=model).run()
    assert model.prompts and max(map(estimate_tokens, model.prompts)) < 700
