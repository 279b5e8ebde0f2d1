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
        Argument(
            help="Model folders. A request goes to the first model that supports its languages."
        ),
    ],
    host: Annotated[
        str,
        Option(help="The address to listen on. Any address other than loopback needs --api-key."),
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, help="The port to listen on. 0 picks a free one.")
    ] = 5050,
    api_key: Annotated[
        str | None,
        Option(
            envvar="NMT_API_KEY",
            help="The key that clients must send. Prefer the environment variable, since other "
            "users can see an option with `ps`.",
        ),
    ] = None,
    source: Annotated[str | None, Option(help="Serve only this source language.")] = None,
    target: Annotated[str | None, Option(help="Serve only this target language.")] = None,
    glossary: Annotated[
        list[Path] | None,
        Option(
            help="A glossary, as a table or a TBX file. It can be used only if the server has a "
            "single translation direction."
        ),
    ] = None,
    memory: Annotated[
        list[Path] | None,
        Option(
            help="A translation memory, such as a TMX file. It can be used only if the server "
            "has a single translation direction."
        ),
    ] = None,
    max_request: Annotated[
        int, Option(min=1, help="Largest request that is accepted, in MiB.")
    ] = 16,
    max_queue: Annotated[
        int,
        Option(
            min=1,
            help="Most requests that may be running or waiting. Further ones get HTTP status 429.",
        ),
    ] = 128,
    device: hardware.Device = "auto",
    precision: hardware.Precision = "auto",
    threads: hardware.Threads = None,
) -> None:
    """Serve models through LibreTranslate's HTTP API.

    The server also has a web page that shows the models' translations side by side.
    """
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
