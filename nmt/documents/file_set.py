"""Translating the documents in a file, folder or glob, and writing the results to disk."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from xopen import xopen

from nmt.corpus.opening import COMPRESSION
from nmt.documents.files import File, suffix_of
from nmt.documents.formats import BILINGUAL, FORMATS, check_supported, extract, output_name
from nmt.documents.translating import Flagged, SegmentTranslator, translate_document
from nmt.errors import UserError, listing
from nmt.storage import replacing

Location = str | os.PathLike[str]

# Configuration files that end in `.txt`. Translating would break them, so folders and globs skip
# them.
_FOR_PROGRAMS = re.compile(r"(robots|security|ads|CMakeLists|constraints|requirements[\w.-]*)\.txt")


@dataclass(frozen=True)
class TranslatedFile:
    input: Path
    output: Path
    segments: int
    """The number of segments that were translated."""
    flagged: list[Flagged]


@dataclass
class FileSet:
    """The input files and their output paths. Both are validated before a model is loaded."""

    outputs: dict[Path, Path]
    """The output file for each input file."""
    skipped: list[Path] = field(default_factory=list)
    """The files of a folder or glob that are not documents, and so are not translated."""

    @classmethod
    def plan(cls, input: Location, output: Location) -> "FileSet":
        """Find the input files, and choose and validate an output path for each.

        If `input` is a folder or a glob, `output` is a folder, and files keep their relative paths.
        """
        source, target = Path(input).expanduser(), Path(output).expanduser()
        if source.exists() and not source.is_dir():
            check_supported(str(source))
            is_folder = target.is_dir() or os.fspath(output).endswith(os.sep)
            batch = cls({source: _as_output(target / source.name) if is_folder else target})
        else:
            base, found = _files_at(source, target)
            documents = [path for path in found if _is_document(path)]
            if not documents:
                raise UserError(
                    f"{source} has no document with one of the suffixes {', '.join(FORMATS)}."
                )
            if target.is_file() or (suffix_of(target.name) in FORMATS and not target.is_dir()):
                raise UserError(
                    f"The output for a folder or a glob is a folder, but {target} is a file name. "
                    "Give a folder as the output."
                )
            outputs = {path: _as_output(target / path.relative_to(base)) for path in documents}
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
        """Translate and write every file.

        A file that fails does not stop the others. All errors are raised together at the end.
        """
        results, errors = [], []
        for source, target in self.outputs.items():
            progress(source, 0.0)
            try:
                file = File.read(source, encoding)
                _check_replaceable(target, file)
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
            if FORMATS.get(suffix_of(target.name)) != FORMATS[suffix_of(source.name)]:
                raise UserError(
                    f"The translation of {source} keeps its format, so it cannot be called "
                    f"{target}. Give the output the suffix {suffix_of(output_name(source.name))}, "
                    f"or end it with {os.sep} to name a folder."
                )
        for target, count in Counter(self.outputs.values()).items():
            if count > 1:
                sources = (str(path) for path, other in self.outputs.items() if other == target)
                raise UserError(
                    f"These inputs would both become {target}: {listing(sources)}. Rename one, or "
                    "translate them separately."
                )


def _files_at(source: Path, output: Path) -> tuple[Path, list[Path]]:
    """Return the base folder of a folder or glob, and the files that it matches.

    Hidden files, Word's lock files and the contents of an output folder inside the input folder are
    left out.
    """
    # The name of an existing folder is not treated as a glob, even if it contains brackets.
    base = next(filter(Path.is_dir, (source, *source.parents)))
    pattern = str(
        Path(glob.escape(str(base)), "**/*" if base == source else source.relative_to(base))
    )
    names = glob.glob(pattern, recursive=True)  # noqa: PTH207 (Path.glob finds hidden files too)
    found = sorted(filter(Path.is_file, map(Path, names)))
    if not found and not source.is_dir():
        raise UserError(f"There is no file {source}.")
    if base.resolve() in output.resolve().parents:
        found = [path for path in found if output.resolve() not in path.resolve().parents]
    return base, [path for path in found if not path.name.startswith("~$")]


def _is_document(path: Path) -> bool:
    return suffix_of(path.name) in FORMATS and not _FOR_PROGRAMS.fullmatch(path.name)


def _as_output(path: Path) -> Path:
    return path.with_name(output_name(path.name))


def _check_replaceable(output: Path, input: File) -> None:
    """Raise if writing `output` would destroy finished translations that `input` lacks.

    That happens, for example, when `app.pot` is translated into an existing `de.po`.
    """
    is_bilingual = FORMATS[suffix_of(input.name)] in BILINGUAL
    if not (is_bilingual and output.exists() and output.stat().st_size):
        return
    before, after = (Counter(extract(file).finished()) for file in (File.read(output), input))
    if lost := (before - after).total():
        raise UserError(
            f"{output} has {lost:,} finished translation{'s' * (lost != 1)} that {input.name} "
            "lacks, and would be overwritten. Merge the two first, as `msgmerge` does for PO, or "
            "name another output."
        )


def _identity(path: Path) -> tuple[int, int]:
    """The device and inode of a file, which are the same for every link to it."""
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
