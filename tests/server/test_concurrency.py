"""Requests share batches, and each gets its own answer or its own error."""

import asyncio
from concurrent.futures import ThreadPoolExecutor, as_completed
from random import Random

import httpx
import pytest

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.server.batching import ROUND_CHARACTERS, Batcher
from nmt.server.downloads import Downloads
from nmt.server.engines import Engine
from tests.documents.translators import Fake
from tests.server.running import Gated, serving, until


def post(client, q, target="de", **options):
    return client.post("/translate", json={"q": q, "source": "en", "target": target}, **options)


def together(translator, *requests):
    """The batcher's result for each list of texts, when all of them arrive at once."""

    async def run():
        batcher, engine = Batcher(), Engine("a", Direction("en", "de"), lambda: translator)
        answers = asyncio.gather(
            *(batcher.translate(engine, texts) for texts in requests), return_exceptions=True
        )
        rounds = asyncio.create_task(batcher.run())
        found = await answers
        rounds.cancel()
        return [x if isinstance(x, Exception) else [t.text for t in x] for x in found]

    return asyncio.run(run())


def test_no_request_gets_anothers_answer():
    functions = {"de": str.upper, "fr": str.title}
    models = {target: Fake(function, ("en", target)) for target, function in functions.items()}

    def work(number):
        chance = Random(number)
        for request in range(8):
            texts = [f"text {number} {request} {chance.random()}" for _ in range(request)]
            target = chance.choice([*functions])
            answer = post(client, [*texts, "shared"], target).json()["translatedText"]
            assert answer == [*map(functions[target], [*texts, "shared"])]

    with serving(models) as client, ThreadPoolExecutor(16) as pool:
        [*pool.map(work, range(16))]


def test_an_overload_gets_429_and_the_waiting_requests_share_a_batch():
    model = Gated(str.upper)
    with serving({"a": model}, requests=4) as client, ThreadPoolExecutor(6) as pool:
        first = pool.submit(post, client, "first")
        assert model.entered.wait(60)
        others = {pool.submit(post, client, text): text for text in "abcde"}
        finishing = as_completed(others)
        refused = [next(finishing), next(finishing)]
        assert client.get("/health").is_success
        model.gate.set()
        assert {(r.result().status_code, r.result().headers["retry-after"]) for r in refused} == {
            (429, "1")
        }
        assert first.result().json()["translatedText"] == "FIRST"
        for request in finishing:
            assert request.result().json()["translatedText"] == others[request].upper()
        assert [*map(len, model.batches)] == [1, 3]
        assert post(client, "again").is_success


def test_a_client_that_leaves_frees_its_place():
    model = Gated(str.upper)
    with serving({"a": model}, requests=1) as client:
        with pytest.raises(httpx.ReadTimeout):
            post(client, "abandoned", timeout=httpx.Timeout(60, read=0.1))
        assert model.entered.wait(60)
        until(lambda: post(client, "").is_success)
        model.gate.set()
        assert post(client, "next").json()["translatedText"] == "NEXT"


def test_a_short_request_does_not_wait_for_all_of_a_long_one():
    long = [f"{number:a<100}" for number in range(3 * ROUND_CHARACTERS // 100)]
    model = Fake(str.upper)
    assert together(model, long, ["b"]) == [[text.upper() for text in long], ["B"]]
    assert "b" in model.batches[0] and len(model.batches) > 2


def test_requests_that_reach_an_idle_server_one_by_one_share_a_batch(monkeypatch):
    monkeypatch.setattr("nmt.server.batching._BURST_PAUSE", 0.3)
    model = Fake()

    async def run():
        batcher, engine = Batcher(), Engine("a", Direction("en", "de"), lambda: model)
        rounds, requests = asyncio.create_task(batcher.run()), []
        for text in "abc":
            await asyncio.sleep(0.001)
            requests.append(asyncio.create_task(batcher.translate(engine, [text])))
        await asyncio.gather(*requests)
        rounds.cancel()

    asyncio.run(run())
    assert model.batches == [["a", "b", "c"]]


def test_only_the_faulty_request_of_a_batch_fails():
    def fussy(text):
        if text == "bad":
            raise UserError("too long")
        return text.upper()

    first, error, last = together(Fake(fussy), ["a"], ["b", "bad"], ["c"])
    assert (first, str(error), last) == (["A"], "too long", ["C"])


def test_the_oldest_downloads_give_way():
    downloads = Downloads(10)
    addresses = [downloads.add(f"{number}.po", b"abcd") for number in range(3)]
    assert [bool(downloads.get(address)) for address in addresses] == [False, True, True]
