"""How quickly the case browser answers on a very large suite, in Chromium, and how much it downloads.

python benchmarks/site_cases.py --cases 100000
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from site_rebuild import make_run, make_suite, timed_build

from benchlake.jobs.init import init_workspace
from benchlake.runners.host import describe_host

sys.path.append(str(Path(__file__).parents[1]))
from tests.support.browser import Visit, chromium, served

DOWNLOADED = """() => {
  const files = performance.getEntriesByType("resource").filter((file) => file.name.includes(".json.gz"));
  performance.clearResourceTimings();
  performance.setResourceTimingBufferSize(100000);
  return files.reduce((bytes, file) => bytes + file.encodedBodySize, 0);
}"""


def make_site(root: Path, n: int) -> None:
    workspace = init_workspace(root)
    suite, cases = make_suite(workspace, "large", n)
    for number in (0, 1):
        make_run(workspace, suite, cases, number, f"model-{number}")
    timed_build(root)


def measure(site: Path) -> None:
    with served(site) as address, chromium() as browser:
        visit = Visit(browser, address)
        page = visit.open("")
        steps = {
            "Open a comparison": (lambda: visit.open("cases/?baseline=run-0&run=run-1"), "run="),
            "Filter by outcome": (page.get_by_role("button", name="Baseline only").click, "outcome="),
            "Add a slice": (lambda: page.get_by_label("Slice").select_option(index=1), "dimension="),
            "Next case": (lambda: page.keyboard.press("j"), "case="),
            "Search every case": (lambda: page.get_by_placeholder("Id, req").fill("Contact 499"), "search="),
        }
        print("| Step | Time | Data loaded |\n| --- | ---: | ---: |")
        for name, (act, in_url) in steps.items():
            page.evaluate("document.activeElement.blur()")
            started = time.perf_counter()
            act()
            is_drawn = (
                "text => location.search.includes(text) && !!document.querySelector('[aria-busy=false]')"
            )
            page.wait_for_function(is_drawn, arg=in_url, timeout=120_000)
            seconds = time.perf_counter() - started
            print(f"| {name} | {seconds:.2f} s | {page.evaluate(DOWNLOADED) / 1e3:,.0f} kB |", flush=True)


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
