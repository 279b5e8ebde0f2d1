"""Opening the server's socket, and configuring uvicorn."""

import socket

import uvicorn
from starlette.applications import Starlette

from nmt.errors import UserError
from nmt.server.admission import is_loopback

_SHUTDOWN_SECONDS = 10


def check_access(host: str, key: str | None) -> None:
    if key is not None and not key.strip():
        raise UserError("The API key is empty. Give a long random one, or leave --api-key out.")
    if key is None and not is_loopback(host):
        raise UserError(
            f"Other machines can reach --host {host}, so the server needs an API key. Pass "
            "--api-key, or set the environment variable NMT_API_KEY."
        )


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=1024)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise UserError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from None
    # Connections inherit this option. Without it, Nagle's algorithm delays each response by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def http_server(application: Starlette) -> uvicorn.Server:
    """Configure uvicorn without an access log, since a URL may hold user text and the API key."""
    return uvicorn.Server(
        uvicorn.Config(
            application,
            http="h11",  # unlike httptools, it limits the size of a request's headers
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
    )
