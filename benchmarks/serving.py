"""`nmt serve` beside `nmt translate`: `python -m benchmarks.serving MODEL TEXT`.

Both have loaded the model before they are timed, and they take turns at the same lines. The time
that counts is the processor time of their processes, so a busy machine disturbs the ratio little.
"""

import http.client
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from threading import local

import psutil

from benchmarks import machine, options
from nmt.corpus.lines import read_lines


def main() -> None:
    parser = options.parser(__doc__)
    parser.add_argument("model", help="a model folder")
    parser.add_argument("text", type=Path, help="with a sentence on each line")
    parser.add_argument("--source", required=True)
    parser.add_argument("--target", required=True)
    parser.add_argument("--lines", type=int, help="how many of the text's lines to use")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--sentences", type=int, nargs="+", default=[1, 10], help="in a request")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="in which the two take turns")
    given = parser.parse_args()

    print(machine.describe())
    lines = list(dict.fromkeys(filter(str.strip, read_lines(given.text))))[: given.lines]
    languages = {"source": given.source, "target": given.target}
    flags = [given.model, f"--threads={given.threads}", "--device=cpu"]
    flags += [f"--{side}={code}" for side, code in languages.items()]
    nmt, pipe = [sys.executable, "-m", "nmt"], subprocess.PIPE
    with (
        subprocess.Popen([*nmt, "translate", "--paragraphs", *flags], stdin=pipe, stdout=pipe) as a,
        subprocess.Popen([*nmt, "serve", "--port=0", *flags], stderr=pipe, text=True) as server,
    ):
        try:
            piped = partial(_through_pipe, a, lines)
            posted = partial(_through_http, _port_of(server), languages, given.clients, lines)
            expected = piped()
            for size in given.sentences:
                ratios, same = [], len(lines)
                for _ in range(given.rounds):
                    _, *alone = _timed(a.pid, piped)
                    found, *served = _timed(server.pid, partial(posted, size))
                    ratios.append([x / y for x, y in zip(alone, served, strict=True)])
                    same = min(same, sum(x == y for x, y in zip(found, expected, strict=True)))
                processor, clock = zip(*ratios, strict=True)
                print(
                    f"{size} in a request: {median(processor):.0%} of nmt translate's throughput "
                    f"({min(processor):.0%} to {max(processor):.0%}; {median(clock):.0%} by the "
                    f"clock), {len(lines) / served[0]:.0f} sentences a second. "
                    f"{same:,} of {len(lines):,} translations are the same."
                )
        finally:
            server.terminate()


def _port_of(server: subprocess.Popen[str]) -> int:
    assert server.stderr
    for line in server.stderr:
        if found := re.search(r"http://127.0.0.1:(\d+)", line):
            return int(found[1])
        print(line, end="")
    raise SystemExit("The server did not start.")


def _timed(pid: int, work: Callable[[], list[str]]) -> tuple[list[str], float, float]:
    """The result, the processor seconds that the process spent, and the seconds on the clock."""
    process = psutil.Process(pid)
    used, began = sum(process.cpu_times()[:2]), time.monotonic()
    return work(), sum(process.cpu_times()[:2]) - used, time.monotonic() - began


def _through_pipe(process: subprocess.Popen[bytes], lines: list[str]) -> list[str]:
    def write() -> None:
        assert process.stdin
        process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        process.stdin.flush()

    assert process.stdout
    with ThreadPoolExecutor(1) as writer:
        writer.submit(write)
        return [process.stdout.readline().decode().removesuffix("\n") for _ in lines]


def _through_http(
    port: int, languages: dict[str, str], clients: int, lines: list[str], size: int
) -> list[str]:
    """Each client keeps a connection, and sends its next request when the last is answered."""
    client = local()

    def connect() -> None:
        client.connection = http.client.HTTPConnection("127.0.0.1", port)

    def post(start: int) -> list[str]:
        body = json.dumps({"q": lines[start : start + size], **languages}).encode()
        client.connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
        return json.load(client.connection.getresponse())["translatedText"]

    with ThreadPoolExecutor(clients, initializer=connect) as pool:
        return [text for texts in pool.map(post, range(0, len(lines), size)) for text in texts]


if __name__ == "__main__":
    main()
