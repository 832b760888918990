"""How soon input past each limit is refused, under a memory cap. Linux only.

python -m benchmarks.limits
"""

import gzip
import re
import resource
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import polars as pl
import xlsxwriter

from graph_agents import (
    SAMPLE_GRAPH,
    Backbone,
    GraphRetriever,
    InputError,
    NodeLabeler,
    Router,
    open_graph,
)
from graph_agents.retrieval.scorer import PRETRAINED

HEADROOM = 512 << 20  # over what the process holds with its models loaded


class Case(NamedTuple):
    name: str
    attempt: Callable[[], object]
    told: str  # what the error must say, so that another fault cannot pass for the limit


def cases(folder: Path) -> list[Case]:
    return [*_retriever_cases(), *_labeler_cases(), *_router_cases(), *_file_cases(folder)]


def _retriever_cases() -> Iterator[Case]:
    search = GraphRetriever.from_graph(SAMPLE_GRAPH, scorer=PRETRAINED).search
    asked = partial(search, "Who discovered radium?")
    yield Case("Question of 2,001 characters", partial(search, "a" * 2_001), "2,000 characters")
    yield Case("Question of 100 MB", partial(search, "word " * 20_000_000), "2,000 characters")
    yield Case("Question of 201 words", partial(search, "a " * 201), "200 words")
    yield Case("5 hops", partial(asked, max_hops=5), "max_hops.* 4")
    yield Case("Fan-out of 1,000,001", partial(asked, fan_out=1_000_001), "fan_out.* 1,?000,?000")


def _labeler_cases() -> Iterator[Case]:
    graph = nx.path_graph(1_001)
    nx.set_node_attributes(graph, {node: {"label": node, "text": "A note"} for node in graph})
    yield Case("1,001 classes", lambda: NodeLabeler(graph).run(), "1,000")
    yield Case("11 layers", partial(NodeLabeler, graph, layers=11), "layers.* 10|10 layers")


def _router_cases() -> Iterator[Case]:
    backbones = [Backbone(f"model {number}") for number in range(65)]
    router = Router(backbones[:2])
    yield Case("Query of 100 MB", partial(router.invoke, "word " * 20_000_000), "4,000,000")
    yield Case("65 backbones", partial(Router, backbones), "64 backbones")
    yield Case("Workflow depth of 4", partial(Router, backbones[:2], max_depth=4), "0 to 3")


def _file_cases(folder: Path) -> Iterator[Case]:
    def case(name: str, file: str, told: str) -> Case:
        return Case(name, partial(open_graph, folder / file), told)

    with (folder / "large.csv").open("wb") as sparse:
        sparse.truncate((2 << 30) + 1)
    yield case("File of over 2 GiB", "large.csv", "2,048 MiB")

    block = b"a,b,c\n" * (1 << 21)
    (folder / "packed.csv.gz").write_bytes(gzip.compress(block) * 1_000)
    yield case("gzip that unpacks to 12 GiB", "packed.csv.gz", "200 times")

    with (
        zipfile.ZipFile(folder / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w") as sheet,
    ):
        sheet.writelines([block] * 12)
    yield case("xlsx that unpacks to 144 MiB", "packed.xlsx", "200 times")

    with xlsxwriter.Workbook(folder / "stray.xlsx") as book:
        book.add_worksheet().write("XFD1048576", "stray")
    yield case("xlsx with a cell at XFD1048576", "stray.xlsx", "50,000,000 cells")

    column = pl.repeat(True, 5_000_001, eager=True)
    pl.DataFrame({str(n): column for n in range(100)}).write_parquet(folder / "wide.parquet")
    yield case("Parquet of over 500 million cells", "wide.parquet", "500,000,000 cells")


@contextmanager
def _memory_cap() -> Iterator[None]:
    held = int(Path("/proc/self/status").read_text().partition("VmData:")[2].split()[0]) << 10
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (held + HEADROOM, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def _outcome(case: Case) -> str:
    try:
        case.attempt()
    except InputError as error:
        return "refused" if re.search(case.told, str(error)) else f"ANOTHER ERROR: {error}"
    except MemoryError:
        return "OUT OF MEMORY"
    return "NOT REFUSED"


def main() -> None:
    print("| Input | Outcome | Seconds |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for case in cases(Path(folder)):
            with _memory_cap():
                start = time.perf_counter()
                outcome = _outcome(case)
                seconds = time.perf_counter() - start
            print(f"| {case.name} | {outcome} | {seconds:.3f} |", flush=True)


if __name__ == "__main__":
    main()
