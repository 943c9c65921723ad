"""Which slices a page has room for."""

from benchlake.site.page import Build
from benchlake.site.pages import reports
from tests.support.builders import add_run, add_suite
from tests.support.built_site import configure


def test_the_worst_slice_is_never_cut_and_a_unique_tag_is_no_slice(workspace):
    """39 intents gain every case. The last by name, which is the smallest too, loses one."""
    intents = [*(f"i{index // 5:02}" for index in range(195)), "zz", "zz"]
    tags = [
        {"ticket": str(index), "zone": str(index >= 195), **{f"t{k}": str(index % 2) for k in range(6)}}
        for index in range(197)
    ]
    suite = add_suite(workspace, n=197, scenarios=intents, tags=tags)
    add_run(workspace, suite, "old", [0] * 195 + [1, 1])
    add_run(workspace, suite, "new", [1] * 195 + [1, 0])
    workspace = configure(workspace, '[[report]]\ntitle = "T"\nbaseline = "old"\ncandidate = "new"')
    with workspace.warehouse() as warehouse:
        pages = list(reports.pages(Build(workspace, warehouse)))
        on_run_page = warehouse.select("largest_slices", run_name="new")
    (evidence,) = (page.context["evidence"] for page in pages if "evidence" in getattr(page, "context", ()))

    by_intent, by_zone, *_ = evidence.dimensions
    assert (by_intent.slices.rows[0]["value"], len(by_intent.slices), by_intent.n_left_out) == ("zz", 30, 10)
    assert by_zone.name == "zone" and len(evidence.other_dimensions) == 2
    assert "zz" in {row["value"] for row in on_run_page}
    assert "ticket" not in {row["dimension"] for row in on_run_page}
