"""Transactions on the official driver, with timeouts and one-line errors."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import neo4j
from neo4j.exceptions import AuthError, DriverError, Neo4jError

from graph_agents.errors import InputError, StoreError
from graph_agents.stores.neo4j_catalog import Run

CONNECT_SECONDS = 10.0
QUERY_SECONDS = 30.0
BULK_SECONDS = 3_600.0


class Connection:
    """A driver and a database. The driver is shared between threads; a session never is."""

    def __init__(self, driver: neo4j.Driver, database: str | None, address: str | None = None):
        """A driver given without its `address` is lent by the user, and is never closed."""
        self._driver = driver
        self._database = database
        self._owned = address is not None
        self.address = address or "the driver's server"
        self._auth: tuple[str, str] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, such as a Ray worker's, logs in for itself."""
        if not self._owned:
            raise InputError("A Neo4j driver cannot go to another process: open the graph by URI.")
        return Connection._reopen, (self.address, self._auth, self._database)

    @classmethod
    def _reopen(cls, uri: str, auth: tuple[str, str] | None, database: str | None) -> "Connection":
        connection = cls.open(uri, auth, database)
        weakref.finalize(connection, connection._driver.close)  # no one holds it to close it
        return connection

    @classmethod
    def open(cls, uri: str, auth: tuple[str, str] | None, database: str | None) -> "Connection":
        """Credentials come from `auth`, else the URI, else the environment."""
        scheme, _, rest = uri.partition("://")
        login, _, host = rest.rpartition("@")  # not `urlsplit`: a password may hold "/" or "#"
        address = f"{scheme}://{host}"
        if auth is None and ":" in login:
            user, _, password = login.partition(":")
            auth = (unquote(user), unquote(password))
        if auth is None and "NEO4J_PASSWORD" in os.environ:
            auth = (os.environ.get("NEO4J_USERNAME") or "neo4j", os.environ["NEO4J_PASSWORD"])
        unusable = InputError("That is not a Neo4j URI: write it as neo4j://host:7687.")
        if not scheme.startswith(("bolt", "neo4j")):
            raise unusable
        try:
            driver = neo4j.GraphDatabase.driver(
                address,
                auth=auth,
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=2 * CONNECT_SECONDS,
                liveness_check_timeout=2,  # so that a restarted server costs no failed query
                telemetry_disabled=True,
            )
        except (DriverError, ValueError):
            # Not chained, nor quoted: a URI that does not parse may hold a password.
            raise unusable from None
        connection = cls(driver, database or os.environ.get("NEO4J_DATABASE") or None, address)
        connection._auth = auth
        return connection

    @contextmanager
    def transaction(self, *, write: bool = False, seconds: float = QUERY_SECONDS) -> Iterator[Run]:
        """Yield a function that runs a query and returns its rows."""
        try:
            with (
                self._driver.session(
                    database=self._database,
                    default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
                    notifications_min_severity="OFF",
                    fetch_size=-1,
                ) as session,
                session.begin_transaction(timeout=seconds) as transaction,
            ):

                def run(query: str, **parameters: Any) -> list[list[Any]]:
                    return transaction.run(query, parameters).values()

                yield run
        except AuthError as error:
            raise StoreError(
                f"Neo4j at {self.address} refused the user name or password: check "
                "NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from error
        except Neo4jError as error:
            reason = (error.message or str(error.code)).splitlines()[0]
            raise StoreError(f"Neo4j at {self.address} refused a request: {reason}") from error
        except DriverError as error:
            raise StoreError(
                f"Cannot reach Neo4j at {self.address}: check that it is running."
            ) from error

    def close(self) -> None:
        if self._owned:
            self._driver.close()
