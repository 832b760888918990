"""A local Neo4j Community server without Docker. It needs Java and Maven.

    python -m integrations.neo4j.server

Neo4j is GPL software: it is fetched from its Maven artifact and runs as a separate process.
"""

import argparse
import contextlib
import os
import secrets
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import neo4j
import platformdirs
from filelock import FileLock

VERSION = os.environ.get("GRAPH_AGENTS_NEO4J_VERSION", "5.26.30")
START_SECONDS = 240

_POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>local</groupId><artifactId>neo4j-libraries</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version>
</dependency></dependencies></project>"""


def fetch_libraries() -> Path:
    """The server's jars, fetched on first use."""
    root = platformdirs.user_cache_path("graph-agents-neo4j", ensure_exists=True)
    with FileLock(root / "lock"), tempfile.TemporaryDirectory(dir=root) as work:
        if not (root / VERSION).exists():
            Path(work, "pom.xml").write_text(_POM.format(version=VERSION))
            goal = ["dependency:copy-dependencies", "-DincludeScope=runtime"]
            subprocess.run(
                ["mvn", "-q", "-B", *goal, "-DoutputDirectory=lib"], cwd=work, check=True
            )
            Path(work, "lib").rename(root / VERSION)
    return root / VERSION


class LocalNeo4j:
    """A server on 127.0.0.1 with telemetry off, which keeps its data and password in `home`."""

    def __init__(self, home: Path, port: int = 0, heap: str = "1g", page_cache: str = "256m"):
        with socket.create_server(("127.0.0.1", port)) as probe:  # fails if the port is taken
            self.port = probe.getsockname()[1]
        self.home = home.resolve()
        self.heap, self.page_cache = heap, page_cache
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.password_file = self.home / "password"
        if not self.password_file.exists():
            self.password_file.touch(mode=0o600)
            self.password_file.write_text(secrets.token_hex(12))
        self.auth = ("neo4j", self.password_file.read_text())

    def __enter__(self) -> "LocalNeo4j":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self._configure()
        java = Path(os.environ["JAVA_HOME"], "bin", "java") if "JAVA_HOME" in os.environ else "java"
        classes = os.pathsep.join(str(f / "*") for f in (fetch_libraries(), self.home / "plugins"))
        opened = ("java.nio", "java.io", "sun.nio.ch")
        entry = "CommunityEntryPoint" if VERSION.startswith("5.") else "Neo4jCommunity"
        command = [
            *(str(java), f"-Xmx{self.heap}", "-cp", classes),
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in opened),
            *(f"org.neo4j.server.{entry}", f"--home-dir={self.home}"),
            *(f"--config-dir={self.home / 'conf'}", "--console-mode"),
        ]
        with (self.home / "console.log").open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT)
        try:
            self._wait_and_set_password()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def _configure(self) -> None:
        settings = {
            "server.bolt.listen_address": f"127.0.0.1:{self.port}",
            "server.bolt.advertised_address": f"127.0.0.1:{self.port}",
            "server.http.enabled": "false",
            "server.https.enabled": "false",
            "server.memory.pagecache.size": self.page_cache,
            "dbms.security.auth_enabled": "true",
            "dbms.usage_report.enabled": "false",
            "client.allow_telemetry": "false",
            # The driver gives up on a frozen server after twice this long; by default, two minutes.
            "server.bolt.connection_keep_alive": "10s",
            "db.tx_log.preallocate": "false",
            "initial.dbms.default_database": "graph",
        }
        if not VERSION.startswith("5."):  # later releases announce themselves on the network
            settings["dbms.fleet_manager.enabled"] = "false"
            settings["server.fleet_discovery.enabled"] = "false"
        (self.home / "conf").mkdir(exist_ok=True)
        lines = [f"{name}={value}\n" for name, value in settings.items()]
        (self.home / "conf" / "neo4j.conf").write_text("".join(lines))

    def _wait_and_set_password(self) -> None:
        log, marker = self.home / "console.log", self.home / "password-is-set"
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if "Started." in log.read_text():
                if not marker.exists():
                    self._set_password()
                    marker.touch()
                return
            time.sleep(0.2)
        raise RuntimeError(f"Neo4j did not start:\n{log.read_text()[-2000:]}")

    def _set_password(self) -> None:
        with neo4j.GraphDatabase.driver(self.uri, auth=("neo4j", "neo4j")) as driver:
            change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $password"
            driver.execute_query(change, password=self.auth[1], database_="system")


def main() -> None:
    parser = argparse.ArgumentParser(description="Run a local Neo4j until Ctrl-C.")
    parser.add_argument("--home", type=Path, default=Path(".neo4j"), help="where its data is kept")
    parser.add_argument("--port", type=int, default=7687)
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or Java would outlive a `kill`
    with LocalNeo4j(arguments.home, arguments.port) as server:
        print(f"Neo4j is ready at {server.uri}. Ctrl-C stops it. In another terminal:")
        print(f'export NEO4J_PASSWORD="$(cat {server.password_file})"', flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.process.wait()


if __name__ == "__main__":
    main()
