import json
import multiprocessing
import random
import time
from collections import Counter

import pytest

from graph_agents.labeling.node_graph import CONCURRENCY
from tests.labeling.toy import agent, hard_graph, labeler, right_answer

# Children fork from a server that has done the slow imports.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["tests.labeling.toy", "tests.labeling.test_killed_run"])


def label(folder, planner):
    def paid(prompt, reply):
        with (folder / "calls").open("a") as calls:
            calls.write(json.dumps(prompt) + "\n")
        time.sleep(0.03)
        return reply

    model = agent(lambda p: paid(p, "local+global"), lambda p: paid(p, right_answer(p)))
    agents = labeler(hard_graph(), llm=model, planner=planner, cache=folder / "replies", layers=2)
    result = agents.run([f"n{n}" for n in range(150, 300 if planner == "evidence" else 170)])
    (folder / "labels").write_text(json.dumps(result.labels))


def calls(folder):
    return Counter((folder / "calls").read_text().splitlines())


def start(folder, planner):
    folder.mkdir(exist_ok=True)
    (folder / "calls").touch()
    process = processes.Process(target=label, args=(folder, planner))
    process.start()
    return process


@pytest.mark.parametrize("planner", ["evidence", "llm"])
def test_a_run_killed_at_20_moments_ends_the_same_and_repeats_only_calls_in_flight(
    tmp_path, planner
):
    whole, broken, chance = tmp_path / "whole", tmp_path / "broken", random.Random(0)
    start(whole, planner).join()
    for moment in sorted(chance.choices(range(len(calls(whole)) - CONCURRENCY), k=20)):
        before, process = calls(broken) if broken.exists() else Counter(), start(broken, planner)
        while process.is_alive() and len(calls(broken)) < moment:
            time.sleep(0.002)
        time.sleep(chance.random() * 0.05)
        process.kill()
        process.join()
        assert len(before.keys() & (calls(broken) - before).keys()) <= CONCURRENCY
    before = calls(broken)
    start(broken, planner).join()
    assert len(before) > 40 and len(before.keys() & (calls(broken) - before).keys()) <= CONCURRENCY
    assert calls(broken).keys() == calls(whole).keys()
    assert (broken / "labels").read_text() == (whole / "labels").read_text()
