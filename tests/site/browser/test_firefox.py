"""The SQL page in Firefox. Playwright cannot drive Debian's build, so a page of ours drives a frame."""

import json
import os
import queue
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest

from benchlake.site.rendering.links import sql_query
from tests.support.browser import PATIENCE_MS, Handler, served

pytestmark = pytest.mark.slow

QUERY = "select n_correct, [1.5, 2.25], interval 14 months from run_scores where run_name = 'tuned'"
DRIVER = b"""<!doctype html><iframe></iframe><script>
const frame = document.querySelector("iframe");
frame.src = `results/sql/${location.search}`;
const timer = setInterval(() => {
  const cells = frame.contentDocument.querySelectorAll(".ex-result td, .ex-error:not([hidden])");
  if (!cells.length) return;
  clearInterval(timer);
  fetch("shown", { method: "POST", body: JSON.stringify([...cells].map((cell) => cell.textContent)) });
}, 200);
</script>"""
QUIET = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
    # Whatever Firefox still asks of another host goes to the test's own server, which refuses it.
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
}


def test_a_query_runs_in_firefox(explored, tmp_path):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if firefox is None:
        pytest.skip("Firefox is not on PATH; .ci/install-browser installs it")
    shown = queue.Queue()

    class Driving(Handler):
        def do_GET(self):
            if "/driver?" not in self.path:
                return super().do_GET()
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            return self.wfile.write(DRIVER)

        def do_POST(self):
            if self.path.endswith("/shown"):
                shown.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(404)

    with served(explored.root / "site", Driving) as address:
        ports = dict.fromkeys(("network.proxy.http_port", "network.proxy.ssl_port"), urlsplit(address).port)
        lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in (QUIET | ports).items())
        (tmp_path / "user.js").write_text("\n".join(lines))
        command = [firefox, "--headless", "--no-remote", "--profile", tmp_path]
        environment = os.environ | {"HOME": str(tmp_path), "MOZ_CRASHREPORTER_DISABLE": "1"}
        with subprocess.Popen([*command, f"{address}driver{sql_query(QUERY)}"], env=environment) as process:
            try:
                assert shown.get(timeout=3 * PATIENCE_MS / 1000) == ["54", "[1.5,2.25]", "1 year 2 months"]
            finally:
                process.terminate()
