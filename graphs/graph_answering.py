"""Answer questions from a graph of scientists, follow-up questions included. It needs no key.

Serve it with `langgraph dev`, or run this file. To make it yours, put your Neo4j URI in place of
`SAMPLE_GRAPH`, and pass a model to `build_answer_graph` to have the evidence put into prose.
"""

from langgraph.checkpoint.memory import InMemorySaver

from graph_agents import SAMPLE_GRAPH, GraphRetriever, build_answer_graph

retriever = GraphRetriever.from_graph(SAMPLE_GRAPH)
graph = build_answer_graph(retriever)  # the server supplies the checkpointer


def main():
    app = build_answer_graph(retriever, checkpointer=InMemorySaver())
    for question in "Who discovered the neutron?", "Where was he born?":
        state = app.invoke({"messages": question}, {"configurable": {"thread_id": "neutron"}})
        print(f"> {question}\n{state['messages'][-1].text}\n")


if __name__ == "__main__":
    main()
