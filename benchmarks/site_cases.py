"""How quickly the case browser and the SQL page answer on a very large suite, and how much they download.

python benchmarks/site_cases.py --cases 100000
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import psutil
from site_rebuild import make_run, make_suite, timed_build

from benchlake.jobs.init import init_workspace
from benchlake.runners.host import describe_host
from benchlake.site.browser.database_pieces import PIECE_BYTES
from benchlake.site.rendering.links import sql_query

sys.path.append(str(Path(__file__).parents[1]))
from tests.support.browser import Visit, chromium, served

DOWNLOADED = """() => {
  const files = performance.getEntriesByType("resource").filter((file) => file.name.endsWith(".gz"));
  performance.clearResourceTimings();
  performance.setResourceTimingBufferSize(100000);
  return files.reduce((bytes, file) => bytes + file.encodedBodySize, 0);
}"""
QUERIES = (
    "from run_scores",
    "from outputs limit 10",
    "select run_name, avg(length(output)) from outputs group by all",
)


def make_site(root: Path, n: int) -> None:
    workspace = init_workspace(root)
    suite, cases = make_suite(workspace, "large", n)
    for number in (0, 1):
        make_run(workspace, suite, cases, number, f"model-{number}")
    timed_build(root)


def cpu_seconds() -> float:
    """Of the browser, its driver and the server together. Unlike wall time, other load hardly changes it."""
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in (own, *own.children(recursive=True)))


def measure(site: Path) -> None:
    with served(site) as address, chromium() as browser:
        visit = Visit(browser, address)
        page = visit.open("")
        search = page.get_by_placeholder("Id, req")
        steps = {
            "Open a comparison": (lambda: visit.open("cases/?baseline=run-0&run=run-1"), "run="),
            "Search every case": (lambda: search.fill("Contact 499"), "search=Contact"),
            "Search again": (lambda: search.fill('"action": "set_timer"'), "timer"),
            "Filter by outcome": (page.get_by_role("button", name="Baseline only").click, "outcome="),
            "Add a slice": (lambda: page.get_by_label("Slice").select_option(index=1), "dimension="),
            "Next case": (lambda: page.keyboard.press("j"), "case="),
        }
        print("| Step | Time | CPU time | Data loaded |\n| --- | ---: | ---: | ---: |")
        for name, (act, in_url) in steps.items():
            page.evaluate("document.activeElement.blur()")
            started, cpu_before = time.perf_counter(), cpu_seconds()
            act()
            is_drawn = (
                "text => location.search.includes(text) && !!document.querySelector('[aria-busy=false]')"
            )
            page.wait_for_function(is_drawn, arg=in_url, timeout=120_000)
            times = f"{time.perf_counter() - started:.2f} s | {cpu_seconds() - cpu_before:.2f} s"
            print(f"| {name} | {times} | {page.evaluate(DOWNLOADED) / 1e3:,.0f} kB |", flush=True)
        measure_queries(visit, site)


def measure_queries(visit: Visit, site: Path) -> None:
    """Each query runs in a fresh page, so its pieces include those that open the database."""
    print(f"\nThe database is {(site / 'results/assets/benchlake.duckdb').stat().st_size / 1e6:.1f} MB.\n")
    print("| Query | Result | Database loaded |\n| --- | ---: | ---: |")
    for sql in QUERIES:
        visit.requests.clear()
        page = visit.open(f"sql/{sql_query(sql)}")
        page.wait_for_selector("[data-sql][aria-busy=false]")
        pieces = sum(url.endswith(".bin") for url in visit.requests)
        status = page.get_by_role("status").inner_text()
        print(f"| `{sql}` | {status} | {pieces * PIECE_BYTES / 1e6:.1f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder for the workspace, which a later call reuses")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        if not (root / "site").exists():
            make_site(root, options.cases)
        print(f"{describe_host()}; two runs of {options.cases:,} cases\n")
        measure(root / "site")


if __name__ == "__main__":
    main()
