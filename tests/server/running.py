"""The real HTTP server on loopback, in a thread, with stand-ins for models."""

import threading
import time
from contextlib import contextmanager

import httpx

from nmt.direction import Direction
from nmt.server.admission import Limits
from nmt.server.application import application
from nmt.server.engines import Engine, Engines
from nmt.server.listening import address_of, http_server, listen
from tests.documents.translators import Fake


@contextmanager
def serving(models, key=None, **limits):
    """`models` has a translator, or a list of them, for each name. Yields a client."""
    engines = [
        Engine(name, Direction(*translator.languages), lambda translator=translator: translator)
        for name, given in models.items()
        for translator in (given if isinstance(given, list) else [given])
    ]
    server = http_server(application(Engines(engines), key, Limits(**limits)))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        address = address_of(listener)
        thread.start()
        try:
            with httpx.Client(
                base_url=address, trust_env=False, verify=False, timeout=60
            ) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


class Gated(Fake):
    """Holds every batch until `gate` is set, so that a test decides which requests overlap."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.entered, self.gate = threading.Event(), threading.Event()

    def translate_segments(self, texts):
        self.entered.set()
        assert self.gate.wait(60)
        return super().translate_segments(texts)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
