import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import numpy as np
import polars as pl
import pytest

from graph_agents.errors import InputError
from graph_agents.files import saving
from graph_agents.files.export import write_csv
from graph_agents.files.saving import atomic_path, cache_dir, database, load_bundle, save_bundle

resource = pytest.importorskip("resource")
SCHEMA = "CREATE TABLE IF NOT EXISTS notes (text TEXT)"


@contextmanager
def disk_full_after(size):
    """The kernel refuses to grow any file past `size`, as a full disk would."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_bundle_comes_back_as_saved(tmp_path):
    turned = np.arange(6, dtype=np.float32).reshape(2, 3).T
    save_bundle(tmp_path, "scorer", {"name": "é"}, {"w": turned})
    settings, arrays = load_bundle(tmp_path, "scorer")
    assert settings == {"name": "é"}
    np.testing.assert_array_equal(arrays["w"], turned)


def test_a_missing_or_truncated_bundle_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no saved scorer"):
        load_bundle(tmp_path, "scorer")
    save_bundle(tmp_path, "scorer", {}, {"w": np.ones(100)})
    file = tmp_path / "scorer.safetensors"
    file.write_bytes(file.read_bytes()[:-8])
    with pytest.raises(InputError, match="damaged"):
        load_bundle(tmp_path, "scorer")


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(saving, "FORMAT_VERSION", saving.FORMAT_VERSION + 1)
        save_bundle(tmp_path, "scorer", {}, {})
        with database(tmp_path / "db", SCHEMA):
            pass
    with pytest.raises(InputError, match="upgrade"):
        load_bundle(tmp_path, "scorer")
    with pytest.raises(InputError, match="upgrade"), database(tmp_path / "db", SCHEMA):
        pass


def test_a_full_disk_keeps_the_old_files(tmp_path):
    save_bundle(tmp_path, "scorer", {"old": True}, {})
    write_csv(tmp_path / "out.csv", pl.DataFrame({"id": ["old"]}))
    with database(tmp_path / "db", SCHEMA) as db:
        db.execute("INSERT INTO notes VALUES ('old')")
    with disk_full_after(100_000):
        with pytest.raises(OSError, match="too large"):
            save_bundle(tmp_path, "scorer", {}, {"w": np.ones(100_000)})
        with pytest.raises(OSError, match="too large"):
            write_csv(tmp_path / "out.csv", pl.DataFrame({"id": range(100_000)}))
        with pytest.raises(InputError, match="disk"), database(tmp_path / "db", SCHEMA) as db:
            db.execute("INSERT INTO notes VALUES (?)", ["x" * 500_000])
    assert load_bundle(tmp_path, "scorer")[0] == {"old": True}
    assert (tmp_path / "out.csv").read_text() == "id\nold\n"
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        assert db.execute("SELECT text FROM notes").fetchall() == [("old",)]
    assert len(list(tmp_path.iterdir())) == 3


KILLED_WHILE_SAVING = f"""
import os, signal, sys
from graph_agents.files.saving import atomic_path, database
with atomic_path(sys.argv[1]) as file, database(sys.argv[2], {SCHEMA!r}) as db:
    file.write_text("half")
    db.execute("INSERT INTO notes VALUES (?)", ["x" * 5_000_000])  # spills to the file
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_kill_while_saving_keeps_the_old_files(tmp_path):
    (tmp_path / "file").write_text("old")
    with database(tmp_path / "db", SCHEMA) as db:
        db.execute("INSERT INTO notes VALUES ('old')")
    command = [sys.executable, "-c", KILLED_WHILE_SAVING, tmp_path / "file", tmp_path / "db"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert (tmp_path / "file").read_text() == "old"
    with database(tmp_path / "db", SCHEMA) as db:
        assert db.execute("SELECT text FROM notes").fetchall() == [("old",)]


def test_a_file_that_is_no_database_is_refused_and_kept(tmp_path):
    (tmp_path / "db").write_text("my notes " * 50)
    with pytest.raises(InputError, match="Cannot use"), database(tmp_path / "db", SCHEMA):
        pass
    assert (tmp_path / "db").read_text() == "my notes " * 50


def test_a_link_and_a_pipe_are_not_replaced(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with atomic_path(tmp_path / "link") as file:
        file.write_text("new")
    assert (tmp_path / "real").read_text() == "new"

    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_csv(tmp_path / "pipe", pl.DataFrame({"id": ["a"]}))
        assert reader.read() == "id\na\n"


def test_only_the_owner_can_open_what_is_saved(tmp_path):
    save_bundle(tmp_path, "scorer", {}, {})
    with database(tmp_path / "db", SCHEMA):
        pass
    for path in (cache_dir("private"), tmp_path / "scorer.safetensors", tmp_path / "db"):
        assert path.stat().st_mode & 0o077 == 0
