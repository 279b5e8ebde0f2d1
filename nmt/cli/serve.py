"""`nmt serve`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nmt.cli import hardware
from nmt.importing import heavy_imports


def serve(
    models: Annotated[
        list[Path],
        Argument(help="Model folders. The first that has a request's languages answers it."),
    ],
    host: Annotated[str, Option(help="Any but a loopback address needs a key.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 5050,
    api_key: Annotated[
        str | None,
        Option(
            envvar="NMT_API_KEY",
            help="The key that clients must send. Prefer the variable: `ps` shows a flag.",
        ),
    ] = None,
    source: Annotated[str | None, Option(help="Serve only this source language.")] = None,
    target: Annotated[str | None, Option(help="Serve only this target language.")] = None,
    glossary: Annotated[
        list[Path] | None, Option(help="As for `nmt translate`. It needs a single direction.")
    ] = None,
    memory: Annotated[
        list[Path] | None, Option(help="As for `nmt translate`. It needs a single direction.")
    ] = None,
    max_request: Annotated[int, Option(min=1, help="The size of a request, in MiB.")] = 16,
    max_queue: Annotated[
        int, Option(min=1, help="Requests held at once. Further ones get the status 429.")
    ] = 128,
    device: hardware.Device = "auto",
    precision: hardware.Precision = "auto",
    threads: Annotated[int | None, Option(min=1, help="CPU threads. [default: all]")] = None,
) -> None:
    """Serve LibreTranslate's HTTP API, and a page that shows the models side by side."""
    from nmt.server.listening import address_of, check_access, http_server, listen

    check_access(host, api_key)
    with listen(host, port) as listener:  # before the models load, so a taken port fails at once
        with heavy_imports():
            from nmt.hardware import tune_process
            from nmt.server.admission import Limits
            from nmt.server.application import application
            from nmt.server.loading import load_engines

        tune_process(threads)
        engines = load_engines(
            models, source, target, device, precision=precision, glossary=glossary, memory=memory
        )
        server = http_server(application(engines, api_key, Limits(max_request << 20, max_queue)))
        print(engines.summary(), file=sys.stderr)
        print(f"Serving at {address_of(listener)}. Ctrl+C stops.", file=sys.stderr, flush=True)
        server.run([listener])
