import gzip
import hashlib
import html
import io
import json
import re
import sys
import tarfile

import pytest

from benchlake.errors import BenchlakeError
from benchlake.site.browser import duckdb_wasm
from benchlake.site.browser.duckdb_wasm import EngineUnavailableError, Pin, fetch_engine
from tests.support.builders import add_suite

CONTENT = b"the engine"
PIN = Pin("wasm", "engine@1.0.0", "dist/engine.wasm", hashlib.sha256(CONTENT).hexdigest(), "engine.wasm.gz")


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """An empty PATH and an empty cache."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "bin"


def install_npm(programs, content):
    """An npm whose `pack` gives one file with this content, or fails where that is None."""
    script = "raise SystemExit(1)"
    if content is not None:
        with tarfile.open(programs / "engine.tgz", "w:gz") as archive:
            member = tarfile.TarInfo("package/dist/engine.wasm")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        script = f"import shutil; shutil.copy({str(programs / 'engine.tgz')!r}, '.')"
    (programs / "npm").write_text(f"#!{sys.executable}\n{script}\n")
    (programs / "npm").chmod(0o755)


def test_the_engine_is_fetched_once_and_then_needs_no_npm(programs):
    install_npm(programs, CONTENT)
    path = fetch_engine([PIN])[PIN]
    assert gzip.decompress(path.read_bytes()) == CONTENT
    (programs / "npm").unlink()
    assert fetch_engine([PIN]) == {PIN: path}


def test_a_damaged_cache_is_fetched_again(programs):
    install_npm(programs, CONTENT)
    fetch_engine([PIN])[PIN].write_bytes(gzip.compress(b"something else")[:-3])
    assert gzip.decompress(fetch_engine([PIN])[PIN].read_bytes()) == CONTENT


def test_a_file_that_does_not_match_its_pin_is_refused_and_not_kept(programs):
    install_npm(programs, b"another engine")
    with pytest.raises(BenchlakeError, match="does not match its pinned SHA-256"):
        fetch_engine([PIN])
    assert not duckdb_wasm.user_cache().exists()


def test_an_npm_that_fails_counts_as_absent(programs):
    install_npm(programs, None)
    with pytest.raises(EngineUnavailableError, match=r"npm could not fetch engine@1\.0\.0"):
        fetch_engine([PIN])


@pytest.mark.slow
def test_without_npm_the_page_names_the_same_pinned_files_on_a_cdn_and_build_says_so(
    workspace, cli, monkeypatch
):
    monkeypatch.setattr(duckdb_wasm, "fetch_engine", fetch_engine)
    add_suite(workspace)
    built = cli("build")
    assert built.code == 0
    assert "from a CDN" in built.err
    assert "npm is not installed" in built.err
    page = (workspace.root / "site/results/sql/index.html").read_text()
    files = json.loads(html.unescape(re.search(r'data-sql="([^"]+)"', page)[1]))
    assert files["wasm"] == {
        "url": f"{duckdb_wasm.CDN}/@duckdb/duckdb-wasm@1.32.0/dist/duckdb-eh.wasm",
        "integrity": "sha256-TCIb+lnBHyTb11DnDJC5JS7KbuxWM5Nuai7HZuVf2Hk=",
    }
    assert all(files[role]["integrity"] for role in ("worker", "client", "arrow"))
    assert not (workspace.root / "site/results/assets/duckdb").exists()
