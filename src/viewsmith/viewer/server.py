"""Serves one page: its files by GET, and its actions by POST, with JSON both ways. Other sites get nothing."""

import ipaddress
import json
import socket
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, Protocol
from urllib.parse import urlsplit

from pydantic import ConfigDict, ValidationError, validate_call

from viewsmith.errors import InputError
from viewsmith.viewer.replies import Reply

STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
LARGEST_REQUEST_BYTES = 1_000_000
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Page(Protocol):
    html: str
    """The name of its file in STATIC."""

    def actions(self) -> Iterable[Callable[..., Reply]]:
        """Each is called at /api/NAME, with arguments checked against its annotations."""

    def close(self) -> None:
        """End its threads."""


class Server(ThreadingTCPServer):
    """It takes its port at once, so that a busy one is refused before a page's slow start."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there, it would let two programs share a port
    request_queue_size = 32

    def __init__(self, host: str, port: int) -> None:
        if not host or not 0 <= port <= 65535:
            raise InputError("--host must name an address, and --port be from 0 to 65535")
        self.host, self.stopped = host, False
        self.files: dict[str, Path] = {}
        self.actions: dict[str, Callable[..., Reply]] = {}
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot listen on {host}, port {port}: {reason}") from error
        self._address = ipaddress.ip_address(self.socket.getsockname()[0])

    @property
    def is_private(self) -> bool:
        return self._address.is_loopback

    @property
    def url(self) -> str:
        host = "localhost" if self._address.is_unspecified else f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.server_address[1]}/"

    def show(self, page: Page) -> None:
        self.files = {f"/{path.name}": path for path in STATIC.iterdir() if path.suffix in MEDIA_TYPES}
        self.files["/"] = STATIC / page.html
        checked = validate_call(config=ConfigDict(allow_inf_nan=False))
        self.actions = {f"/api/{action.__name__}": checked(action) for action in page.actions()}

    def serve_until_interrupted(self) -> None:
        with suppress(KeyboardInterrupt):
            self.serve_forever()
        self.stopped = True

    def answers_to(self, host_header: str) -> bool:
        """A site can point its own name at this machine, and so pass for the page. It cannot own an address."""
        with suppress(ValueError):
            name = urlsplit(f"//{host_header}").hostname or ""
            return name in ("localhost", self.host.lower()) or bool(ipaddress.ip_address(name))
        return False

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a closed tab is no fault
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if not self._is_from_the_page():
            self._refuse(HTTPStatus.FORBIDDEN, f"open the viewer at {self.server.url}, or by its IP address")
        elif file := self.server.files.get(self.path.partition("?")[0]):
            self._send(HTTPStatus.OK, MEDIA_TYPES[file.suffix], file.read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such file")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > LARGEST_REQUEST_BYTES:
            self._refuse(HTTPStatus.BAD_REQUEST, f"a request must state its length, at most {LARGEST_REQUEST_BYTES}")
            return
        body = self.rfile.read(int(length))
        # Another site may post a form without asking, but not JSON.
        if not self._is_from_the_page() or self.headers.get_content_type() != "application/json":
            self._refuse(HTTPStatus.FORBIDDEN, "only the viewer's own page may ask, in JSON")
        elif action := self.server.actions.get(self.path):
            self._perform(action, body)
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such action")

    def log_message(self, format: str, *args: Any) -> None:
        """Flying makes many requests a second, which would bury the address in the terminal."""

    def _is_from_the_page(self) -> bool:
        host = self.headers.get("Host", "")
        return self.server.answers_to(host) and self.headers.get("Origin") in (None, f"http://{host}")

    def _perform(self, action: Callable[..., Reply], body: bytes) -> None:
        try:
            reply = json.dumps(action(**_arguments(body)), allow_nan=False)
        except InputError as error:
            self._refuse(HTTPStatus.BAD_REQUEST, str(error))
        except ValidationError as error:
            first = error.errors()[0]
            self._refuse(HTTPStatus.BAD_REQUEST, f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}")
        except Exception as error:
            if self.server.stopped:  # an open tab goes on asking while the page's threads end
                self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, "the viewer has stopped")
                return
            traceback.print_exc()
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"viewsmith failed with {type(error).__name__}; see its log")
        else:
            self._send(HTTPStatus.OK, "application/json", reply.encode())

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, "application/json", json.dumps({"error": reason}).encode())

    def _send(self, status: HTTPStatus, media_type: str, body: bytes) -> None:
        self.send_response(status)
        headers = HEADERS | {"Content-Type": f"{media_type}; charset=utf-8", "Content-Length": str(len(body))}
        if status != HTTPStatus.OK:
            headers["Connection"] = "close"  # the request's body may be unread
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _arguments(body: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(body), dict):
            return arguments
    raise InputError("a request must be a JSON object")
