import shutil

import pytest

from graph_agents.routing.router import Router
from tests.support.routing import WordEmbeddings, backbones, new_router, write_log


@pytest.fixture(scope="session")
def saved_router(tmp_path_factory):
    folder = tmp_path_factory.mktemp("router")
    queries, outcomes, _ = write_log(folder)
    new_router().fit(queries, outcomes).save(folder / "saved")
    return folder / "saved"


@pytest.fixture
def trained(saved_router, tmp_path):
    """`trained(**options)` is a private copy of one trained router."""
    folder = shutil.copytree(saved_router, tmp_path / "router")

    def load(models=None, **options):
        return Router.load(folder, models or backbones(), embeddings=WordEmbeddings(), **options)

    return load
