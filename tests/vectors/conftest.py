import pytest

from tests.support.model_servers import serving


@pytest.fixture(scope="session")
def chroma_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chroma")
    with serving("chroma", "run", "--path", folder, ANONYMIZED_TELEMETRY="False") as url:
        yield url
