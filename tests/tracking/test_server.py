"""MLflow's own server on loopback: as the UI in a browser, and as a remote store."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.project import free_port, is_listening, kill_everything
from tests.tracking.figures import BOTH, assert_only_published_figures, marked
from tests.training.runs import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.lengthy, pytest.mark.xdist_group("tracking")]


@contextmanager
def serving(command, folder):
    """Yield the address of the server that a module starts, and what it has printed by then."""
    port, log = free_port(), folder / "server.log"
    with log.open("w") as output:
        command = [sys.executable, "-m", *command, f"--port={port}"]
        server = subprocess.Popen(command, cwd=folder, stdout=output)
    try:
        wait_for(lambda: server.poll() is not None or is_listening(port))
        yield f"http://127.0.0.1:{port}", log.read_text()
    finally:
        kill_everything(server)


def test_a_first_visit_opens_on_the_runs_and_a_run_shows_its_model(tracked):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no chromium on the PATH")
    with (
        serving(["nmt", "ui"], tracked.config.parent) as (server, printed),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium)
        systems, stages = re.findall(r"http://\S+", printed)
        for address, run in ((stages, "publish experiment"), (systems, "second.seed1")):
            page = browser.new_page()  # with no cookies or local storage
            page.route(re.compile(f"^(?!{server}/)|/assistant/"), lambda route: route.abort())
            page.goto(address)
            link = page.get_by_role("link", name=run)
            expect(link).to_be_visible(timeout=60_000)
        link.click()
        expect(page.get_by_text("Logged models (1)")).to_be_visible(timeout=60_000)


def test_a_remote_store_gets_the_models_and_keeps_no_old_figure(tracked, tmp_path):
    import mlflow

    options = ["--host=127.0.0.1", "--workers=1", "--backend-store-uri=sqlite:///server.db"]
    with serving(["mlflow", "server", *options], tmp_path) as (tracked.uri, _):
        tracked.rerun(tracking=tracked.uri)
        before = assert_only_published_figures(tracked)
        tracked.rerun(baseline="second")
        runs = assert_only_published_figures(tracked)
        assert set(runs) == {*BOTH, marked(before["second.seed1"])}
        models = {"second": runs["second.seed1"].data.tags["model"], "first": "models:/mine/1"}
        for system, address in models.items():
            mlflow.artifacts.download_artifacts(address, dst_path=str(tmp_path / system))
            (weights,) = (tmp_path / system).rglob("model.safetensors")
            assert weights.read_bytes() == (tracked.store.model(system) / weights.name).read_bytes()
