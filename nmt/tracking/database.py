"""Maintenance of the local MLflow database. Paths are relative to the output folder."""

import sqlite3
import time
from contextlib import closing
from itertools import count
from pathlib import Path

DATABASE = Path("mlflow.db")
ARTIFACTS = Path("mlartifacts")
_SIDECARS = ("-journal", "-wal", "-shm")  # suffixes of SQLite's auxiliary files
_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_LOCK_TIMEOUT = 20  # seconds to wait for another program's lock, as MLflow does


def is_damaged() -> bool:
    """Whether the database's content is corrupt. A lock or a full disk raises an error instead."""
    try:
        with closing(_open()) as database:
            if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                return True
            (page_size,) = database.execute("PRAGMA page_size").fetchone()
            return DATABASE.stat().st_size % page_size > 0 or "experiments" not in _tables(database)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return True
        raise
    except UnicodeDecodeError:  # SQLite's error message quotes the damaged bytes
        return True


def set_aside() -> Path:
    """Rename the database and return its new name. It is kept because it may hold user notes."""
    names = (Path(f"{DATABASE}.damaged-{time.strftime('%Y%m%d')}-{n}") for n in count(1))
    aside = next(name for name in names if not name.exists())
    for ending in (*_SIDECARS, ""):
        if (file := Path(f"{DATABASE}{ending}")).exists():
            file.rename(f"{aside}{ending}")
    return aside


def remove_sidecars() -> None:
    """Delete a removed database's auxiliary files, which SQLite would apply to a new database."""
    for ending in _SIDECARS:
        Path(f"{DATABASE}{ending}").unlink(missing_ok=True)


def follow_move() -> None:
    """Rewrite the database's absolute artifact URIs if the output folder has moved.

    This uses SQL, because MLflow has no API for changing them.
    """
    here = ARTIFACTS.absolute().as_uri()
    with closing(_open()) as database, database:
        query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
        before = database.execute(query).fetchone()[0].removesuffix("/0")
        if before != here:
            for table, column in _LOCATIONS:
                move = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                database.execute(move, (before, here))


def _open() -> sqlite3.Connection:
    return sqlite3.connect(DATABASE, timeout=_LOCK_TIMEOUT)


def _tables(database: sqlite3.Connection) -> list[str]:
    return [name for (name,) in database.execute("SELECT name FROM sqlite_master")]
