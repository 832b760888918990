import pickle
import sys

import pytest

from graph_agents import SAMPLE_GRAPH, Budget, Embedder, InputError, Meter, Usage
from tests.labeling.toy import accuracy, labeler, toy_graph
from tests.support.commands import run_command


@pytest.fixture
def no_ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)


def test_a_missing_ray_is_one_line_that_names_the_extra(no_ray, capsys):
    outcome = run_command(capsys, "ask", "--graph", SAMPLE_GRAPH, "--ray", 2, "Who?")
    assert outcome == (1, "", "Error: Ray is not installed: pip install 'graph-agents[ray]'.\n")
    with pytest.raises(InputError, match=r"graph-agents\[ray\]"):
        labeler(toy_graph(), ray=2)


def test_a_local_run_needs_no_ray(no_ray):
    assert accuracy(labeler(toy_graph(telling=0.5)).run()) > 0.9


@pytest.mark.parametrize("count", [-1, True, 1.5, "auto"])
def test_ray_is_a_number_of_workers(count):
    with pytest.raises(InputError, match="number of workers"):
        Embedder(ray=count)


def test_a_meter_that_moves_charges_the_calls_that_never_ended():
    meter = Meter(Budget(calls=2), Usage(calls=1))
    with meter.reserve(Usage(1, 10, 5)):
        moved = pickle.loads(pickle.dumps(meter))
    assert moved.usage == Usage(2, 10, 5) and not moved.allows(Usage(calls=1))
