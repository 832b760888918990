"""The ready graph, on its two real local models."""

from graphs.routed_workflow import graph


def test_planner_executors_and_summarizer_run_on_two_local_models():
    run = graph.invoke({"messages": "What are the capitals of France and of Japan?"})["run"]
    roles = [step["role"] for step in run["steps"]]
    assert (roles[0], set(roles[1:-1]), roles[-1]) == ("planner", {"executor"}, "summarizer")
    assert {step["model"] for step in run["steps"]} == {"small", "large"}
    assert run["status"] == "ok"
    assert not any(step["estimated"] for step in run["steps"])
