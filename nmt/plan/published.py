"""The list of files that nmt has published in an output folder, and so may replace or delete."""

from dataclasses import dataclass
from pathlib import Path

from nmt.plan.damage import is_whole
from nmt.plan.store import FORMAT, Store
from nmt.storage import read_json_or_empty, write_json


@dataclass(frozen=True)
class Published:
    store: Store
    files: set[Path]
    """Every file that nmt has written in the systems' folders, including removed systems'."""
    sizes: dict[Path, int]
    """The size of each file of the latest publication. Empty until that publication is complete."""

    @classmethod
    def read(cls, store: Store) -> "Published":
        """Read the list.

        If it is missing or damaged, it counts as empty. nmt then treats existing files as the
        user's own until it has published them again.
        """
        content = read_json_or_empty(store.published, FORMAT)
        files = {store.output / name for name in content.get("files", ())}
        sizes = {store.output / name: size for name, size in content.get("sizes", {}).items()}
        return cls(store, files, sizes)

    def write(self) -> None:
        sizes = {self._name(path): size for path, size in self.sizes.items()}
        content = {"files": sorted(map(self._name, self.files)), "sizes": sizes}
        write_json(self.store.published, content, FORMAT)

    def lost(self) -> list[str]:
        """The names of the published files that are missing or truncated."""
        if not self.sizes:
            return [self._name(self.store.published)]
        return [self._name(path) for path, size in self.sizes.items() if _is_lost(path, size)]

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self.store.output))


def _is_lost(path: Path, size: int) -> bool:
    """Whether a published file is missing or truncated.

    A JSON file that is shorter but still valid was edited by the user, and does not count.
    """
    if not path.is_file():
        return True
    return path.stat().st_size < size and not (path.suffix == ".json" and is_whole(path))
