"""Running the command line inside the test process, which spares a start of torch each time."""

import logging
import sys
from typing import NamedTuple

import pytest

from graph_agents.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def run_command(capsys, *arguments) -> Outcome:
    logger = logging.getLogger("graph_agents")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stopped:
        patch.setattr(sys, "argv", ["graph-agents", *map(str, arguments)])
        patch.setattr(logger, "handlers", [])
        patch.setattr(logger, "propagate", logger.propagate)
        main()
    out, err = capsys.readouterr()
    code = stopped.value.code
    return Outcome(1, out, f"{err}{code}\n") if isinstance(code, str) else Outcome(code, out, err)
