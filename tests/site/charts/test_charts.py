import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchlake.jobs.init import init_workspace
from benchlake.site import charts
from benchlake.site.charts.scale import linear, spanning
from benchlake.site.page import Build
from benchlake.site.rendering.templates import Templates

LABEL = '</text><script>"&'


@pytest.fixture(scope="module")
def draw(tmp_path_factory):
    workspace = init_workspace(tmp_path_factory.mktemp("charts"))
    with workspace.warehouse() as warehouse:
        ui = Templates(Build(workspace, warehouse)).environment.globals["ui"]
    return lambda chart: ElementTree.fromstring(ui.chart(chart))


def of_class(figure, name):
    return [element for element in figure.iter() if name in element.get("class", "").split()]


@given(st.lists(st.floats(-1e12, 1e12)), st.sampled_from(["percent", "points", "number"]))
def test_an_axis_has_few_ticks_and_covers_zero_and_every_value(values, unit):
    ticks = linear(values, unit).ticks
    slack = (ticks[-1] - ticks[0]) * 1e-5
    assert 2 <= len(ticks) <= 8
    assert all(ticks[0] - slack <= value <= ticks[-1] + slack for value in [0, *values])


def test_sizes_far_apart_get_a_log_axis():
    scale = spanning([135e6, 7e9], "number")
    assert [scale.label(tick) for tick in scale.ticks] == ["100M", "1B", "10B"]
    assert scale.at(1e9) == 50


def test_a_score_and_its_interval_lie_where_the_axis_says(draw):
    figure = draw(charts.intervals("Scores", [charts.Estimate("a", 0.8, 0.7, 0.9)]))
    (span,), (mark,) = of_class(figure, "bl-span"), of_class(figure, "bl-shape")
    assert (span.get("x1"), mark.get("x"), span.get("x2")) == ("70.0%", "80.0%", "90.0%")


def test_a_missing_score_is_a_dash_and_not_a_mark_at_zero(draw):
    figure = draw(charts.intervals("Scores", [charts.Estimate("a", None)]))
    assert of_class(figure, "bl-shape") == []
    assert of_class(figure, "bl-value")[0].text == "–"


def test_the_front_steps_between_its_points_which_differ_in_shape_from_the_rest(draw):
    points = [
        charts.Point("small", 1, 0.25, is_front=True),
        charts.Point("beaten", 3, 0.2),
        charts.Point("large", 4, 0.75, is_front=True),
    ]
    figure = draw(charts.scatter("Size", points, "Parameters"))
    steps = [[line.get(end) for end in ("x1", "y1", "x2", "y2")] for line in of_class(figure, "bl-front")]
    assert steps == [["25.0%", "75.0%", "100.0%", "75.0%"], ["100.0%", "75.0%", "100.0%", "25.0%"]]
    marks = of_class(of_class(figure, "bl-plot")[0], "bl-shape")
    assert sorted(mark[0].tag for mark in marks) == ["circle", "circle", "rect"]


def test_a_long_label_loses_its_owner_before_any_of_its_name(draw):
    figure = draw(charts.scatter("Size", [charts.Point("SomeLongOwner/Model-135M-Instruct", 1, 0.5)], "Size"))
    assert "Model-135M-Instruct" in [text.text for text in figure.iter("text")]


@pytest.mark.parametrize(
    "chart",
    [
        charts.differences(LABEL, [charts.Estimate(LABEL, 0.0)]),
        charts.bars(LABEL, [charts.Bar(LABEL, 0)], legend=[LABEL]),
        charts.paired(LABEL, dict.fromkeys(charts.rows.OUTCOMES, 0), LABEL, LABEL),
        charts.scatter(LABEL, [charts.Point(LABEL, 0, 0), charts.Point(LABEL, None, 1)], LABEL),
        charts.scatter(LABEL, [], LABEL),
        charts.history(LABEL, [charts.Estimate(LABEL, 0.5)]),
    ],
)
def test_hostile_labels_and_empty_data_draw_as_well_formed_text(draw, chart):
    figure = draw(chart)
    assert figure.find("figcaption").text == LABEL
    assert not re.search(rb"<script|nan|None", ElementTree.tostring(figure))
