"""A routed workflow on two small local models: no key, no server.

Serve it with `langgraph dev`, or run `python -m graphs.routed_workflow "your question"`. The
models load when they are first called. To make it yours, swap the backbones, drop `always_plan`
and calibrate the router, which then splits a query only where that pays.
"""

import sys

from graph_agents import Backbone, LocalChatModel, Router, build_routed_workflow

small = LocalChatModel(model="HuggingFaceTB/SmolLM2-135M-Instruct", max_tokens=64)
large = LocalChatModel(model="HuggingFaceTB/SmolLM2-360M-Instruct", max_tokens=64)

# The prices are made up, in proportion to size, so that the trace has costs to show.
router = Router(
    [
        Backbone("small", small, input_price=0.135, roles=["executor"]),
        Backbone("large", large, input_price=0.36),
    ],
    default="small",
    always_plan=True,
)
graph = build_routed_workflow(router)

if __name__ == "__main__":
    question = " ".join(sys.argv[1:]) or "What are the capitals of France and of Japan?"
    run = graph.invoke({"messages": question})["run"]
    for step in run["steps"]:
        print(f"{step['role']} on {step['model']}: {step['query']!r} -> {step['reply']!r}")
    print(run["answer"])
