import pytest

from benchmarks.limits import cases
from graph_agents import InputError


def test_input_past_each_limit_is_refused_with_the_limit_named(tmp_path):
    for case in cases(tmp_path):
        with pytest.raises(InputError, match=case.told):
            case.attempt()
