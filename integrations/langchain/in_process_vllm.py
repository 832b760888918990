"""langchain-community's `VLLM` as the reader. It needs the `vllm` extra and a GPU.

Usage: python -m integrations.langchain.in_process_vllm MODEL
"""

import os
import sys

from langchain_community.llms import VLLM

from graph_agents import SAMPLE_GRAPH, GraphRetriever, build_answer_graph


def main(name):
    os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
    model = VLLM(model=name, max_new_tokens=128, temperature=0)
    graph = build_answer_graph(GraphRetriever.from_graph(SAMPLE_GRAPH), model)
    print(graph.invoke({"messages": "Who discovered the neutron?"})["messages"][-1].text)


if __name__ == "__main__":
    main(*sys.argv[1:])
