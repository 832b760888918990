"""Atomic, versioned saving: safetensors for what was learned, SQLite for what grows."""

import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import safetensors
import safetensors.numpy

from graph_agents.errors import InputError

FORMAT_VERSION = 1
LOCK_TIMEOUT_SECONDS = 60

PathLike = str | os.PathLike[str]


def cache_dir(name: str) -> Path:
    """A folder of the cache that only this user can open. `GRAPH_AGENTS_CACHE` moves the cache."""
    root = os.environ.get("GRAPH_AGENTS_CACHE") or platformdirs.user_cache_dir("graph-agents")
    folder = Path(root) / name
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a private temporary file, which replaces `path` only if the block ends normally."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a pipe or a device, such as /dev/stdout, must be written to in place
        return
    target = Path(path).resolve()  # through a link, not over it
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".", delete=False) as file:
        temporary = Path(file.name)
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def save_bundle(
    folder: PathLike, kind: str, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Write `folder/<kind>.safetensors`. Settings ride in its header, so the two never part."""
    header = {"format_version": str(FORMAT_VERSION), "settings": json.dumps(settings)}
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with atomic_path(Path(folder) / f"{kind}.safetensors") as temporary:
        temporary.write_bytes(safetensors.numpy.save(contiguous, header))


def load_bundle(folder: PathLike, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Read the settings and arrays that `save_bundle` wrote."""
    path = Path(folder) / f"{kind}.safetensors"
    if not path.is_file():
        raise InputError(f"{folder} holds no saved {kind}: {path.name} is missing.")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = file.metadata() or {}
            _check_version(path, int(header["format_version"]))
            names = file.keys()
            return json.loads(header["settings"]), {name: file.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, KeyError) as error:
        raise InputError(f"{path} is damaged or is not a saved {kind}.") from error


@contextmanager
def database(path: PathLike, schema: str) -> Iterator[sqlite3.Connection]:
    """One transaction on a private SQLite file, safe across threads and processes.

    `schema` holds `CREATE ... IF NOT EXISTS` statements, run when the file is new.
    """
    file = Path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    if not file.exists():
        file.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(file, timeout=LOCK_TIMEOUT_SECONDS)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            _check_version(file, version)
            if not version:
                connection.executescript(
                    f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
                )
            with connection:
                yield connection
    except sqlite3.DatabaseError as error:
        raise InputError(f"Cannot use {file}: {error}.") from error


def _check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version} and this release reads up to {FORMAT_VERSION}: "
            "upgrade graph-agents."
        )
