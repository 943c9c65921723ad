"""`serve`: the site on loopback, rebuilt when the lake or the user's files change."""

import contextlib
import functools
import io
import os
import threading
import time
from collections.abc import Iterator
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from benchlake import console
from benchlake.errors import BenchlakeError
from benchlake.site.build import build_site, stage_of
from benchlake.site.publishing.settings import read_settings
from benchlake.site.rendering.links import SINGLE_FILE
from benchlake.site.rendering.templates import BUILT_IN
from benchlake.warehouse.context import Context

HOST = "127.0.0.1"
BUILD_NUMBER_PATH = "/.benchlake-build"
SECONDS_BETWEEN_LOOKS = 1.0


class Preview(ThreadingHTTPServer):
    """Serves the last good build of a workspace."""

    request_queue_size = 64
    allow_reuse_address = os.name != "nt"
    """On Windows it would let a second server take a port that is in use."""

    def __init__(self, root: Path, port: int) -> None:
        super().__init__((HOST, port), functools.partial(_Handler, self))
        self.root = root
        self.site = root
        self.mount = "/"
        """The path of `site_url`, so that the preview sits where the published site will."""
        self.build_number = 0
        self._seen: object = None

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_port}{self.mount}"

    def refresh(self) -> bool:
        """Build if anything has changed since the last try, and say whether it had."""
        state = _state(self.root)
        if state == self._seen:
            return False
        self._seen = state
        ctx = Context.open(self.root)
        self.site = build_site(ctx).folder
        site_url = read_settings(ctx.root, stage_of(ctx)).values.get("site_url")
        self.mount = urlsplit(site_url).path.rstrip("/") + "/" if isinstance(site_url, str) else "/"
        self.build_number = time.time_ns()
        return True

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A reader who leaves a page drops its connections, which is no fault."""


@contextlib.contextmanager
def preview(ctx: Context, port: int) -> Iterator[Preview]:
    try:
        server = Preview(ctx.root, port)
    except OSError as error:
        raise BenchlakeError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another --port."
        ) from error
    with server:
        server.refresh()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def serve_site(ctx: Context, port: int) -> None:
    """Serve until interrupted. A rebuild that fails is reported, and the last site stays up."""
    with preview(ctx, port) as server, contextlib.suppress(KeyboardInterrupt):
        console.note(f"Serving {server.url} and rebuilding when a run lands. Press Ctrl+C to stop.")
        while True:
            time.sleep(SECONDS_BETWEEN_LOOKS)
            try:
                if server.refresh():
                    console.note(f"Rebuilt {server.url}")
            except BenchlakeError as error:
                console.warn(str(error))


def _state(root: Path) -> object:
    """Something that differs whenever a build's result could."""
    try:
        ctx = Context.open(root)
        docs = read_settings(root, stage_of(ctx)).docs
        files = [*root.glob("*.y*ml"), *docs.rglob("*"), *(root / ctx.config.site.templates).rglob("*")]
        stamps = {file: file.stat().st_mtime_ns for file in files if file.is_file()}
        return ctx.config, ctx.lake.catalogue().fingerprint, stamps
    except (BenchlakeError, OSError) as error:
        return str(error)


class _Handler(SimpleHTTPRequestHandler):
    # Windows often registers scripts as plain text, and browsers refuse to run a module of that type.
    extensions_map = SimpleHTTPRequestHandler.extensions_map | {".js": "text/javascript", ".css": "text/css"}

    def __init__(self, preview: Preview, *arguments: Any) -> None:
        self.preview = preview
        super().__init__(*arguments, directory=str(preview.site))

    def send_head(self) -> BinaryIO | None:
        path, mount = urlsplit(self.path).path, self.preview.mount
        # A web page elsewhere could otherwise read the preview through a name that it points at loopback.
        if urlsplit(f"//{self.headers.get('Host', HOST)}").hostname not in (HOST, "localhost", "::1"):
            self.send_error(HTTPStatus.FORBIDDEN, "The preview answers only to localhost")
            return None
        if path == BUILD_NUMBER_PATH:
            return self._reply(HTTPStatus.OK, str(self.preview.build_number).encode())
        if mount != "/" and path in ("/", mount.rstrip("/")):
            return self._reply(HTTPStatus.FOUND, b"", location=mount)
        file = Path(self.translate_path(self.path))
        file = file / "index.html" if path.endswith("/") else file
        if not path.startswith(mount) or not file.exists():
            missing = self.preview.site / "404.html"
            return self._reply(HTTPStatus.NOT_FOUND, missing.read_bytes() if missing.exists() else b"")
        if file.suffix != ".html" or file.is_dir() or file.name == SINGLE_FILE:
            # File times are whole seconds, and two builds can fall within one.
            del self.headers["If-Modified-Since"]
            return super().send_head()
        script = (BUILT_IN / "reload.html").read_bytes().replace(b"BUILD", b"%d" % self.preview.build_number)
        return self._reply(HTTPStatus.OK, file.read_bytes().replace(b"</body>", script + b"</body>"))

    def translate_path(self, path: str) -> str:
        return super().translate_path("/" + path.removeprefix(self.preview.mount))

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not worth a line each."""

    def _reply(self, status: HTTPStatus, body: bytes, location: str | None = None) -> BinaryIO:
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        return io.BytesIO(body)
