"""The list of the files that nmt has published in an output folder, and so may replace."""

from dataclasses import dataclass
from pathlib import Path

from nmt.plan.contents import is_whole
from nmt.plan.store import FORMAT, Store
from nmt.storage import read_json_or_empty, write_json


@dataclass(frozen=True)
class Published:
    store: Store
    files: set[Path]
    """Every file of nmt's in the systems' folders, those of former systems included."""
    sizes: dict[Path, int]
    """The bytes of each file of the latest publication. Empty until that is complete."""

    @classmethod
    def read(cls, store: Store) -> "Published":
        """If the list is lost, every file counts as the user's until it is published again."""
        content = read_json_or_empty(store.published, FORMAT)
        files = {store.output / name for name in content.get("files", ())}
        sizes = {store.output / name: size for name, size in content.get("sizes", {}).items()}
        return cls(store, files, sizes)

    def write(self) -> None:
        sizes = {self._name(path): size for path, size in self.sizes.items()}
        content = {"files": sorted(map(self._name, self.files)), "sizes": sizes}
        write_json(self.store.published, content, FORMAT)

    def lost(self) -> list[str]:
        """The names of the files that are missing or cut short."""
        if not self.sizes:
            return [self._name(self.store.published)]
        return [self._name(path) for path, size in self.sizes.items() if _is_lost(path, size)]

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self.store.output))


def _is_lost(path: Path, size: int) -> bool:
    """A shorter JSON file that is still whole is a user's edit, such as of `decoding`."""
    if not path.is_file():
        return True
    return path.stat().st_size < size and not (path.suffix == ".json" and is_whole(path))
