import pytest

from tests.support.results import write_json, write_lines


def write_record(folder, scores, stated, top):
    rows = [
        {
            "evaluation_id": "e",
            "model_id": "acme/one",
            "evaluation_name": "quiz",
            "sample_id": number,
            "input": {"raw": f"Question {number}", "reference": ["yes"]},
            "output": {"raw": ["yes"]} if score is not None else None,
            "evaluation": {"score": score or 0},
            "error": "timed out" if score is None else None,
        }
        for number, score in enumerate(scores)
    ]
    write_lines(folder / "r_samples.jsonl", rows)
    result = {
        "evaluation_name": "quiz",
        "metric_config": {"min_score": 0, "max_score": top},
        "score_details": {"score": stated},
    }
    record = {"evaluation_id": "e", "model_info": {"id": "acme/one"}, "evaluation_results": [result]}
    return write_json(folder / "r.json", record)


@pytest.mark.parametrize(
    ("scores", "stated", "top", "marks"),
    [
        ([10, 5], 7.5, 10, "imported verdicts"),
        ([1, 1, 1, 0], 75.0, 100, "imported verdicts"),
        ([1, 1, 1, None], 1.0, 1, "1 failed generation; imported verdicts; headline mismatch"),
    ],
)
def test_scores_are_read_on_their_declared_scale_with_errors_counted(
    cli, tmp_path, scores, stated, top, marks
):
    (row,) = cli("import", write_record(tmp_path, scores, stated, top), "--format", "json").json
    assert (row["rate"], row["marks"]) == (0.75, marks)
