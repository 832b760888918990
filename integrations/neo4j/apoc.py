"""Add APOC Core to a local server, for libraries that write through it. graph-agents needs none.

Usage, before starting the server: python -m integrations.neo4j.apoc [HOME]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

VERSION = "5.26.19"

_DEPENDENCY = """<dependency><groupId>org.neo4j.procedure</groupId>
<artifactId>{}</artifactId><version>{}</version></dependency>"""
_POM = """<project><modelVersion>4.0.0</modelVersion><groupId>local</groupId>
<artifactId>apoc</artifactId><version>1</version><dependencies>{}</dependencies></project>"""


def install(home=".neo4j"):
    parts = "".join(_DEPENDENCY.format(name, VERSION) for name in ("apoc-core", "apoc-common"))
    into = f"-DoutputDirectory={Path(home, 'plugins').resolve()}"
    Path(home).mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory() as work:
        Path(work, "pom.xml").write_text(_POM.format(parts))
        subprocess.run(
            ["mvn", "-q", "-B", "dependency:copy-dependencies", into], cwd=work, check=True
        )


if __name__ == "__main__":
    install(*sys.argv[1:])
