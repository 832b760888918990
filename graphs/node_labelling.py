"""Give each support ticket to a team, and ask a person about the least sure. It needs no key.

Serve it with `langgraph dev`, start it with `{}`, and answer its interrupt with
`{"labels": {"T27": "Accounts"}}`. Or run this file. The tickets are made up.
"""

from pathlib import Path

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from graph_agents import LabelResult, NodeLabeler, build_labeling_graph, open_graph

SAMPLES = Path(__file__).parent / "samples"

tickets = open_graph(nodes=SAMPLES / "tickets.csv", edges=SAMPLES / "ticket_links.csv")
labeler = NodeLabeler(tickets, label="team")
graph = build_labeling_graph(labeler, review=3)  # the server supplies the checkpointer


def main():
    app = build_labeling_graph(labeler, review=3, checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "tickets"}}
    state = app.invoke({}, config)
    while "__interrupt__" in state:
        question = state["__interrupt__"][0].value
        print(f"Type one of {', '.join(question['classes'])}, or nothing to keep the guess.")
        typed = {node["id"]: input(f"{node['text']}: ") for node in question["nodes"]}
        labels = {key: label for key, label in typed.items() if label}
        state = app.invoke(Command(resume={"labels": labels}), config)
    print(LabelResult(**state["result"]).to_frame())


if __name__ == "__main__":
    main()
