import pytest

from tests.support.results import select, write_json, write_lines

STAMP = "2025-01-02T03-04-05.678"


def write_run(folder, model, tasks, groups=None, first_id=0):
    """`tasks` maps each task to its documents' scores, and `groups` each group to its stated score."""
    stated = {task: sum(scores.values()) / len(scores) for task, scores in tasks.items()} | (groups or {})
    results = {
        "results": {task: {"alias": task, "acc,none": value} for task, value in stated.items()},
        "group_subtasks": {group: list(tasks) for group in groups or ()},
        "config": {"model": "hf", "model_args": f"pretrained={model},token=hunter2"},
    }
    for task, scores in tasks.items():
        rows = [
            {
                "doc_id": number,
                "doc": {"question": question},
                "target": "1",
                "arguments": {"gen_args_0": {"arg_0": f"<{model}> {question}", "arg_1": " a"}},
                "resps": [[["-2.5", "False"]], [["-0.5", "True"]]],
                "filter": "none",
                "metrics": ["acc"],
                "acc": score,
            }
            for number, (question, score) in enumerate(scores.items(), first_id)
        ]
        write_lines(folder / f"samples_{task}_{STAMP}.jsonl", rows)
    return write_json(folder / f"results_{STAMP}.json", results)


def test_documents_pair_by_content_whatever_their_ids_and_prompts(cli, workspace, tmp_path):
    # lm-eval names a local model's folder after its path, with two underscores for each slash.
    write_run(tmp_path / "logs" / "__models__a", "a", {"quiz": {"Sky?": 1, "Sea?": 0}})
    write_run(tmp_path / "logs" / "b", "b", {"quiz": {"Sea?": 0, "Sky?": 1}}, first_id=5)
    cli("import", tmp_path / "logs")
    assert [row["outcome"] for row in select(workspace, "paired", "a.quiz", "b.quiz")] == ["both", "neither"]
    output = select(workspace, "outputs", run_name="b.quiz", case_id="0")[0]
    assert (output["prompt"], output["output"]) == (
        "<b> Sky?",
        '{"most_likely": 1, "log_likelihoods": [-2.5, -0.5]}',
    )


@pytest.mark.parametrize(("stated", "runs", "figures"), [(2 / 3, [(3, 2)], []), (0.5, [], [0.5])])
def test_a_group_is_one_run_only_where_it_weighs_every_case_alike(
    cli, workspace, tmp_path, stated, runs, figures
):
    tasks = {"law": {"Tort?": 1, "Writ?": 1}, "art": {"Hue?": 0}}
    assert "mismatch" not in cli("import", write_run(tmp_path, "a", tasks, {"exam": stated})).err
    assert [(row["n"], row["n_correct"]) for row in select(workspace, "run_scores", suite="exam")] == runs
    assert [row["value"] for row in select(workspace, "reported_figures")] == figures


def test_either_file_alone_finds_the_other_and_results_without_samples_are_reported_only(
    cli, workspace, tmp_path
):
    results = write_run(tmp_path, "a", {"quiz": {"Sky?": 1}})
    samples = tmp_path / f"samples_quiz_{STAMP}.jsonl"
    assert cli("import", samples, "--format", "json").json[0]["model"] == "a"
    assert "nothing changed" in cli("import", results).err
    samples.unlink()
    assert "--log_samples" in cli("import", results).err
    assert [(row["value"], row["marks"]) for row in select(workspace, "reported_figures")] == [
        (1, "reported only")
    ]
