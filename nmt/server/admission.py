"""Admission control: the API key, the request's origin, and limits on size and concurrency."""

import asyncio
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.exceptions import HTTPException
from starlette.requests import Request

_UPLOAD_SECONDS = 120
_LARGEST_AT_ONCE = 4


@dataclass(frozen=True)
class Limits:
    request_bytes: int = 16 << 20
    requests: int = 128
    """The most requests in progress at once, counted from the start of upload to the response."""

    @property
    def bytes_held(self) -> int:
        """The limit on the total size of all requests in progress."""
        return _LARGEST_AT_ONCE * self.request_bytes


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Admission:
    def __init__(self, key: str | None, limits: Limits) -> None:
        self.key, self.limits = key, limits
        self._requests = self._bytes = 0

    def check_origin(self, request: Request) -> None:
        """If the server has no API key, reject requests that another website makes a browser send.

        Such a request has the site's name in `Origin`, or in `Host` in the case of DNS rebinding.
        """
        if self.key is not None:
            return
        host = request.headers.get("host", "localhost")
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        origin = request.headers.get("origin")
        if not is_loopback(name) or (origin and origin.partition("://")[2] != host):
            raise HTTPException(
                403,
                "Without an API key, this server only accepts requests from this machine. "
                "Start it with --api-key.",
            )

    def check_key(self, given: object) -> None:
        if self.key is None:
            return
        encoded = given.encode(errors="replace") if isinstance(given, str) else b""
        if not hmac.compare_digest(encoded, self.key.encode(errors="replace")):
            fault = "The API key is wrong" if given else "This server needs an API key"
            raise HTTPException(403, f"{fault}. Send the server's key as `api_key`.")

    @asynccontextmanager
    async def admitted(self, request: Request) -> AsyncIterator[bytes]:
        """Read a request's body, and count the request against the limits until the block ends."""
        self._check_size(int(request.headers.get("content-length", 0)))
        if self._requests >= self.limits.requests:
            raise _overloaded()
        body = bytearray()
        self._requests += 1
        try:
            await self._read(request, body)
            yield bytes(body)
        finally:
            self._requests -= 1
            self._bytes -= len(body)

    async def _read(self, request: Request, body: bytearray) -> None:
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                async for chunk in request.stream():
                    self._check_size(len(body) + len(chunk))
                    if self._bytes + len(chunk) > self.limits.bytes_held:
                        raise _overloaded()
                    body += chunk
                    self._bytes += len(chunk)
        except TimeoutError:
            message = f"The request took over {_UPLOAD_SECONDS} seconds to arrive. Send it again."
            raise HTTPException(408, message) from None

    def _check_size(self, size: int) -> None:
        if size > self.limits.request_bytes:
            raise HTTPException(
                413,
                f"The request is larger than {self.limits.request_bytes / 2**20:g} MiB. Split it, "
                "or start the server with a higher --max-request.",
            )


def _overloaded() -> HTTPException:
    return HTTPException(429, "The server's queue is full. Try again soon.", {"Retry-After": "1"})
