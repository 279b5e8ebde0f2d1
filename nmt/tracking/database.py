"""Upkeep of the output folder's own MLflow store. Paths are relative to the output folder."""

import sqlite3
import time
from contextlib import closing
from itertools import count
from pathlib import Path

DATABASE = Path("mlflow.db")
ARTIFACTS = Path("mlartifacts")
_COMPANIONS = ("-journal", "-wal", "-shm")  # endings of the files that SQLite keeps beside one
_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_PATIENCE = 20  # seconds to wait for another program's lock, as MLflow does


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
    except UnicodeDecodeError:  # SQLite's complaint quotes the damaged bytes
        return True


def set_aside() -> Path:
    """Rename the database, since it may hold notes that no journal has. Return its new name."""
    names = (Path(f"{DATABASE}.damaged-{time.strftime('%Y%m%d')}-{n}") for n in count(1))
    aside = next(name for name in names if not name.exists())
    for ending in (*_COMPANIONS, ""):
        if (file := Path(f"{DATABASE}{ending}")).exists():
            file.rename(f"{aside}{ending}")
    return aside


def remove_companions() -> None:
    """Remove what a deleted database has left, which SQLite would apply to a new one."""
    for ending in _COMPANIONS:
        Path(f"{DATABASE}{ending}").unlink(missing_ok=True)


def follow_move() -> None:
    """Correct the artifacts' absolute URIs after the folder has moved. MLflow has no such call."""
    here = ARTIFACTS.absolute().as_uri()
    with closing(_open()) as database, database:
        query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
        before = database.execute(query).fetchone()[0].removesuffix("/0")
        if before != here:
            for table, column in _LOCATIONS:
                move = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                database.execute(move, (before, here))


def _open() -> sqlite3.Connection:
    return sqlite3.connect(DATABASE, timeout=_PATIENCE)


def _tables(database: sqlite3.Connection) -> list[str]:
    return [name for (name,) in database.execute("SELECT name FROM sqlite_master")]
