"""Translating a file, a folder or a glob into files on disk."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from xopen import xopen

from nmt.documents.files import COMPRESSION, File
from nmt.documents.formats import FORMATS, check_supported, suffix_of
from nmt.documents.translating import Flagged, SegmentTranslator, translate_document
from nmt.errors import UserError, listing
from nmt.storage import replacing

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class TranslatedFile:
    input: Path
    output: Path
    segments: int
    """How many were translated."""
    flagged: list[Flagged]


@dataclass
class Batch:
    """The files to translate, which are checked before a model is loaded."""

    outputs: dict[Path, Path]
    """For each input."""
    skipped: list[Path] = field(default_factory=list)
    """The files of a folder or a glob that are in no supported format."""

    @classmethod
    def plan(cls, input: Location, output: Location) -> "Batch":
        """With several files, `output` is a folder, in which each keeps its relative path."""
        source, target = Path(input).expanduser(), Path(output).expanduser()
        if source.exists() and not source.is_dir():
            check_supported(str(source))
            is_folder = target.is_dir() or os.fspath(output).endswith(os.sep)
            batch = cls({source: _as_catalogue(target / source.name) if is_folder else target})
        else:
            base, found = _files_at(source, target)
            documents = [path for path in found if suffix_of(path.name) in FORMATS]
            if not documents:
                raise UserError(
                    f"{source} has no document with one of the suffixes {', '.join(FORMATS)}."
                )
            if target.is_file() or (suffix_of(target.name) in FORMATS and not target.is_dir()):
                raise UserError(
                    f"The output for a folder or a glob is a folder, and {target} is a file's name."
                )
            outputs = {path: _as_catalogue(target / path.relative_to(base)) for path in documents}
            batch = cls(outputs, [path for path in found if path not in outputs])
        batch._check()
        return batch

    def translate(
        self,
        translator: SegmentTranslator,
        encoding: str | None = None,
        progress: Callable[[Path, float], None] = lambda path, share: None,
        finished: Callable[[TranslatedFile], None] = lambda file: None,
    ) -> list[TranslatedFile]:
        """A faulty file does not stop the others. Their errors are raised together at the end."""
        results, errors = [], []
        for source, target in self.outputs.items():
            progress(source, 0.0)
            try:
                file = File.read(source, encoding)
                done = translate_document(file, translator, partial(progress, source))
                _write(target, done.data)
            except UserError as error:
                errors.append(str(error))
                continue
            results.append(TranslatedFile(source, target, done.segments, done.flagged))
            finished(results[-1])
        if errors and len(self.outputs) > 1:
            errors.insert(0, f"{len(errors)} of {len(self.outputs)} files were not translated.")
        if errors:
            raise UserError("\n".join(errors))
        return results

    def _check(self) -> None:
        inputs = set(map(_identity, self.outputs))
        for source, target in self.outputs.items():
            if target.exists() and _identity(target) in inputs:
                raise UserError(
                    f"{target} is an input, and would be overwritten. Name another output."
                )
            if target.exists() and not target.is_file():
                raise UserError(f"{target} is not a file. Name another output.")
            kind = FORMATS[suffix_of(source.name)]
            if FORMATS.get(suffix_of(target.name), kind) != kind:
                raise UserError(
                    f"A translation keeps its format, so that of {source} cannot be called "
                    f"{target.name}. Give it the suffix {suffix_of(source.name)}."
                )
        for target, count in Counter(self.outputs.values()).items():
            if count > 1:
                sources = (str(path) for path, other in self.outputs.items() if other == target)
                raise UserError(
                    f"These would both become {target}: {listing(sources)}. Leave one out."
                )


def _files_at(source: Path, output: Path) -> tuple[Path, list[Path]]:
    """The folder that the files' paths are relative to, and the files. Hidden ones, Word's lock
    files and those in an output folder below the input are left out."""
    if source.is_dir():
        base, pattern = source, f"{glob.escape(str(source))}/**/*"
    else:
        base = Path(*takewhile(lambda part: not re.search(r"[*?[]", part), source.parts))
        pattern = str(source)
    names = glob.glob(pattern, recursive=True)  # noqa: PTH207 (Path.glob finds hidden files too)
    found = sorted(filter(Path.is_file, map(Path, names)))
    if not found and not source.is_dir():
        raise UserError(f"There is no file {source}.")
    if base.resolve() in output.resolve().parents:
        found = [path for path in found if output.resolve() not in path.resolve().parents]
    return base, [path for path in found if not path.name.startswith("~$")]


def _as_catalogue(path: Path) -> Path:
    """A template that has been filled is a catalogue."""
    return path.with_suffix(".po") if path.suffix.lower() == ".pot" else path


def _identity(path: Path) -> tuple[int, int]:
    """The same for all names of a file, links included."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _write(path: Path, data: bytes) -> None:
    suffix: Any = COMPRESSION.search(path.name)
    try:
        with (
            replacing(path) as draft,
            xopen(draft, "wb", threads=0, format=suffix and suffix[1].lower()) as file,
        ):
            file.write(data)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
