import socket

import httpx
import pytest

from benchlake.errors import BenchlakeError
from benchlake.site.serve import preview
from tests.support.builders import add_run, add_suite
from tests.support.built_site import configure


@pytest.mark.slow
def test_the_preview_sits_under_the_sites_path_and_follows_the_lake(workspace):
    workspace = configure(workspace, "[site]\nsql = false")
    (workspace.root / "mkdocs.yml").write_text("site_url: https://example.org/lab/")
    with preview(workspace, 0) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        assert server.url == f"http://127.0.0.1:{server.server_port}/lab/"
        assert client.get(server.url.removesuffix("lab/")).headers["location"] == "/lab/"
        assert client.get("results/runs/a/").status_code == 404
        assert not server.refresh()

        add_run(workspace, add_suite(workspace, n=2), "a", [1, 0])
        assert server.refresh()
        assert "1/2 (50.00%)" in client.get("results/runs/a", follow_redirects=True).text

        (workspace.root / "mkdocs.yml").write_text("nav: [")
        with pytest.raises(BenchlakeError, match=r"mkdocs\.yml"):
            server.refresh()
        assert client.get("results/runs/a/").status_code == 200
        assert client.get("%2e%2e/benchlake.toml").status_code == 404
        assert client.get("", headers={"Host": "elsewhere.test"}).status_code == 403


def test_a_port_in_use_is_refused_in_a_sentence(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.code == 2
    assert "Choose another --port" in result.err
