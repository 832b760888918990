"""Where the public data sets are. `GRAPH_AGENTS_DATA` names the folder."""

import os
from pathlib import Path

DATA = Path(os.environ.get("GRAPH_AGENTS_DATA") or Path(__file__).parents[2] / "shared" / "data")
