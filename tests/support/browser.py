"""A built site, served under a sub-path and opened in the system's Chromium."""

import contextlib
import functools
import http.server
import shutil
import threading
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".tools"
SUB_PATH = "/some/project"
DESKTOP, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 844}
PATIENCE_MS = 60_000
"""Long enough for a busy machine. Only a test that fails waits so long."""
_QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    # A request that would leave the machine is recorded as a fault, and goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Handler(http.server.SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path(path.removeprefix(SUB_PATH) if path.startswith(SUB_PATH) else "/absent")

    def log_message(self, *arguments):
        pass


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """A browser that leaves a page drops its connections."""


@contextlib.contextmanager
def served(folder, handler=Handler):
    """Yields the site's address, with a closing slash."""
    with _Server(("127.0.0.1", 0), functools.partial(handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}/"
        finally:
            server.shutdown()


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not on PATH; .ci/install-browser installs it")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET_FLAGS)


class Visit:
    """One reader's tab. `faults` gathers console errors and requests for anything outside the site."""

    def __init__(self, browser, address, **options):
        self.address = address
        self.faults, self.requests = [], []
        self.context = browser.new_context(viewport=DESKTOP, **options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on("request", lambda request: self._record(request.url))
        self.page = self.context.new_page()
        self.page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))

    def open(self, path):
        """Open a generated page, such as `cases/?run=base`."""
        self.page.goto(f"{self.address}results/{path}")
        return self.page

    def _record(self, url):
        self.requests.append(url)
        if not url.startswith((self.address, "blob:", "data:")):
            self.faults.append(f"left the site for {url}")
