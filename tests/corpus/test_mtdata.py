"""Corpora by name. A server on loopback stands in for their hosts."""

import gzip
import hashlib
import io
import json
import shutil
import tarfile
import threading
import zipfile
from contextlib import chdir
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from nmt.cli import app
from nmt.corpus import mtdata
from nmt.corpus.stored import StoredCorpus
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.plan.store import Store
from nmt.stages.__main__ import run_job
from nmt.tracking.journal import Journal
from tests.corpus.samples import PAIRS, SAMPLES
from tests.in_process import dag_of
from tests.toy import notices

NAME = "Test-pets-1-deu-eng"
ENGLISH, GERMAN = ("".join(f"{pair[side]}\n" for pair in PAIRS).encode() for side in (0, 1))


class Host(BaseHTTPRequestHandler):
    """Serves `server.files` with ranges. It stops after `server.limit` bytes of each answer."""

    def do_GET(self):
        content, start = self.server.files[self.path[1:]], 0
        tag = f'"{hashlib.sha256(content).hexdigest()}"'
        if self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start:][: self.server.limit])

    def log_message(self, *_):
        pass


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setenv("MTDATA", str(tmp_path))
    mtdata.find.cache_clear()
    server = HTTPServer(("127.0.0.1", 0), Host)
    server.files, server.starts, server.limit = {}, [], None
    server.url = f"http://127.0.0.1:{server.server_port}/"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def publish(host, files, name=NAME, **details):
    """Serve files, and add them to the index as mtdata writes it. Return mtdata's entry."""
    entry_class = pytest.importorskip("mtdata.entry").Entry
    host.files |= files
    urls = tuple(host.url + file for file in files)
    entry = entry_class(name, urls if len(urls) > 1 else urls[0], **details)
    with mtdata.index_file().open("a") as index:
        print(json.dumps(entry, cls=entry_class.JSONEncoder), file=index)
    return entry


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            (info := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def table(*cells):
    rows = ("\t".join(cells).format(en=en, de=de) for en, de in PAIRS)
    return "".join(f"{row}\n" for row in rows).encode()


def sgml(text):
    lines = text.decode().splitlines()
    segments = (f'<seg id="{n}">{line}</seg>\n' for n, line in enumerate(lines))
    return f'<doc docid="a">\n{"".join(segments)}</doc>\n'.encode()


def planned(folder, languages=None, **data):
    config = {
        "languages": languages or {"source": "en", "target": "de"},
        "data": {"train": {"mtdata": NAME}, "dev": {"mtdata": NAME}} | data,
    }
    (folder / "my.yaml").write_text(yaml.safe_dump(config))
    return dag_of(folder / "my.yaml")


def read(dag):
    """Run the jobs that download and read. Return each corpus's rows, or else the error."""
    jobs = [job for job in dag.plan.jobs.values() if job.stage in ("download", "read")]
    dag.store.output.mkdir(exist_ok=True)
    with chdir(dag.store.output):
        for job in jobs:
            if not run_job(job, Store(Path()), threads=1, submitted=False, plan=dag.plan):
                return notices(Journal(dag.store.journal(job.key)))
    results = {j.name: dag.store.result("read", j.key) for j in jobs if j.stage == "read"}
    return {name: list(StoredCorpus(result)) for name, result in results.items()}


OPUS = (
    {"de-en.txt.zip": zipped({"README": b"", "Pets.de-en.en": ENGLISH, "Pets.de-en.de": GERMAN})},
    {"in_paths": ["*.de", "*.en"], "in_ext": "txt"},
)
LAYOUTS = {
    "OPUS": OPUS,
    "a file for each side": (
        {"a.de.gz": gzip.compress(GERMAN), "a.en.gz": gzip.compress(ENGLISH)},
        {"ext": "txt.gz"},
    ),
    "a table": ({"a.tsv.gz": gzip.compress(table("1.07", "{en}", "{de}"))}, {"cols": (2, 1)}),
    "a table for each side": (
        {"a.de": table("1", "{de}"), "a.en": table("1", "{en}")},
        {"ext": "txt", "in_ext": "tsv", "cols": (1,)},
    ),
    "TMX with no suffix": (
        {"get?id=7": zipped({"a/b.tmx": SAMPLES["a.tmx"]})},
        {"filename": "7.zip", "in_paths": ["*.tmx"], "in_ext": "tmx"},
    ),
    "SGML": (
        {"dev.tgz": tarred({"dev/a.de.sgm": sgml(GERMAN), "dev/a.en.sgm": sgml(ENGLISH)})},
        {"in_paths": ["dev/a.de.sgm", "dev/a.en.sgm"], "in_ext": "sgm"},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_downloaded_once_and_read(host, tmp_path, layout):
    publish(host, LAYOUTS[layout][0], **LAYOUTS[layout][1])
    assert read(planned(tmp_path)) == {"train": PAIRS, "dev": PAIRS}
    assert len(host.starts) == len(host.files)


@pytest.mark.slow  # importing mtdata's downloader builds its whole index
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_corpus_is_read_as_mtdata_itself_reads_it(host, tmp_path, layout):
    entry = publish(host, LAYOUTS[layout][0], **LAYOUTS[layout][1])
    from mtdata.cache import Cache
    from mtdata.parser import Parser

    parser = Parser(Cache(tmp_path / "cache").get_entry(entry), entry.in_ext or entry.ext, entry)
    theirs = [tuple(row[:2]) for row in parser.read_segs(show_pbar=False)]
    assert read(planned(tmp_path, {"source": "de", "target": "en"}))["train"] == theirs


def test_a_corpus_serves_only_the_directions_between_its_languages(host, tmp_path):
    publish(host, OPUS[0], **OPUS[1])
    publish(host, {"b.tsv": b"A dog.\tUn chien.\n"}, "Test-pets-1-eng-fra")
    both = [{"mtdata": "test-pets-1-en-de", "rows": "2-"}, {"mtdata": "Test-pets-1-eng-fra"}]
    data = {"train": dict(zip("ab", both, strict=True)), "dev": both}
    found = read(planned(tmp_path, {"source": "en", "target": ["de", "fr"]}, **data))
    assert {name: rows for name, rows in found.items() if "dev" not in name} == {
        "a.en-de": PAIRS[1:],
        "b.en-fr": [("A dog.", "Un chien.")],
    }


@pytest.mark.parametrize("has_changed", [False, True])
def test_an_interrupted_download_goes_on_unless_the_file_has_changed(host, tmp_path, has_changed):
    content = table("{de}", "{en}")
    publish(host, {"a.tsv": content.swapcase() if has_changed else content})
    host.limit = 30
    assert "Cannot download" in read(planned(tmp_path))
    host.limit, host.files["a.tsv"] = None, content
    assert read(planned(tmp_path))["train"] == PAIRS
    assert host.starts == [0, 0 if has_changed else 30]


def test_the_checksum_of_the_first_download_is_held(host, tmp_path):
    publish(host, {"a.tsv": table("{de}", "{en}")})
    read(dag := planned(tmp_path))
    host.files["a.tsv"] += b"Neu.\tNew.\n"
    shutil.rmtree(dag.store.root / "download")
    assert "when it was first downloaded" in read(planned(tmp_path))
    shutil.rmtree(dag.store.root / "checksums")
    assert read(planned(tmp_path))["train"] == [*PAIRS, ("New.", "Neu.")]


def test_a_given_checksum_is_checked_and_changes_no_key(host, tmp_path):
    publish(host, {"a.tsv": table("{de}", "{en}")})
    right, wrong = {NAME: hashlib.sha256(host.files["a.tsv"]).hexdigest()}, {NAME: "0" * 64}
    assert "`data.checksums` expects" in read(planned(tmp_path, checksums=wrong))
    read(dag := planned(tmp_path))
    trainings = {key for key, job in dag.plan.jobs.items() if job.stage == "train"}
    assert trainings <= planned(tmp_path, checksums=right).plan.jobs.keys()
    with pytest.raises(UserError, match="Correct the checksum"):
        planned(tmp_path, checksums=wrong)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ({"mtdata": "Test-pet-1-deu-eng"}, f"The closest are {NAME}"),
        ({"mtdata": "Test-pets-deu-eng"}, "not the ID of a parallel corpus"),
        ({"mtdata": "Test-pets-1-eng-fra"}, "languages of Test-pets-1-eng-fra match none"),
        ({"mtdata": "Test-hub-1-deu-eng"}, "mtdata get"),
        ({"mtdata": NAME, "path": "a.tsv"}, "takes no `path`"),
    ],
)
def test_a_name_that_cannot_work_is_refused_before_any_download(host, tmp_path, corpus, message):
    publish(host, OPUS[0], **OPUS[1])
    publish(host, {"hub": b""}, "Test-hub-1-deu-eng", ext="hfds", in_ext="hfds", in_paths=["a"])
    with pytest.raises(UserError, match=message):
        planned(tmp_path, train={"corpus": corpus})
    assert not host.starts


def test_the_command_lists_the_corpora_of_two_languages(host):
    for name in ("Test-b-1-eng-por_BR", "Test-a-1-por-eng", "Test-c-1-eng-por_PT", "Test-d-1-por"):
        publish(host, {"a.tsv": b""}, name)
    listed = CliRunner().invoke(app, ["corpora", "--source", "en", "--target", "pt-BR"]).output
    assert [line.split() for line in listed.splitlines()] == [
        [name, host.url + "a.tsv"] for name in ("Test-a-1-por-eng", "Test-b-1-eng-por_BR")
    ]


@pytest.mark.slow
def test_mtdatas_real_index(host, tmp_path):
    pytest.importorskip("mtdata")
    names = {corpus.id for corpus in mtdata.corpora_for(Direction("en", "de"))}
    page = (Path(__file__).parents[2] / "docs/data.md").read_text("utf-8")
    assert len(names) > 300
    assert {part.split("}")[0].split(",")[0] for part in page.split("{mtdata: ")[1:]} <= names

    url, index = mtdata.find("OPUS-books-v1-deu-eng").urls[0], mtdata.index_file()
    index.write_text(index.read_text().replace(url, host.url + "de-en.txt.zip"))
    mtdata.find.cache_clear()
    host.files |= OPUS[0]
    books = {"mtdata": "OPUS-books-v1-deu-eng"}
    assert read(planned(tmp_path, train=books, dev=books))["train"] == PAIRS
