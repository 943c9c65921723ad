import json

import pytest

from tests.support.served import rows_of

WRITE = {"name": "cancel_reservation", "kwargs": {"reservation_id": "A1"}}


def tau1_episode(task, trial=0, reward=0.0):
    """Tasks 0 to 9 need only a look-up."""
    actions = [{"name": "get_user_details", "kwargs": {}}] if task < 10 else [WRITE]
    return {
        "task_id": task,
        "trial": trial,
        "reward": reward,
        "info": {"task": {"instruction": f"You want thing {task}.", "actions": actions, "outputs": []}},
        "traj": [
            {"role": "system", "content": "# Airline Agent Policy"},
            {"role": "assistant", "content": "No."},
        ],
    }


def tau2_file(simulations, tasks=("0", "1"), trials=1, domain="airline", **info):
    agent = {"llm": "small", "llm_args": {"temperature": 0.5, "api_key": "sk-secret"}}
    return {
        "info": {
            "num_trials": trials,
            "agent_info": agent,
            "user_info": {"llm": "large"},
            "environment_info": {"domain_name": domain},
            **info,
        },
        "tasks": [{"id": task, "evaluation_criteria": {"actions": []}} for task in tasks],
        "simulations": simulations,
    }


def simulation(task, reward=1.0, trial=0, **fields):
    return {"task_id": task, "trial": trial, "reward_info": {"reward": reward}, **fields}


@pytest.fixture
def load(cli, tmp_path):
    def write_and_import(content, name="results.json"):
        (tmp_path / name).write_text(json.dumps(content, indent=1))
        return cli("import", tmp_path / name)

    return write_and_import


def pass_k(cli):
    return [round(row["pass_k"], 3) for row in rows_of(cli, "from pass_k")]


def test_gpt_4o_gives_the_makers_figures(cli, shared_data):
    cli("import", shared_data / "tau/tau1/gpt-4o-airline.json")
    assert pass_k(cli) == [0.420, 0.273, 0.220, 0.200]
    (run,) = rows_of(cli, "from tau_runs")
    assert (run["version"], run["domain"], run["n_do_nothing"], run["do_nothing_rate"]) == (
        "tau1",
        "airline",
        19,
        0.38,
    )
    assert rows_of(cli, "select count(transcript) as n from outputs") == [{"n": 200}]


def test_toolorchestra_gives_its_submissions_figure(cli, shared_data):
    cli("import", shared_data / "tau/tau2")
    assert pass_k(cli) == [0.56]
    (run,) = rows_of(cli, "from tau_runs")
    assert (run["version"], run["user_simulator"], run["marks"]) == (
        "tau2",
        "gpt-4.1-2025-04-14",
        "imported verdicts",
    )


def test_the_unfinished_qwen_run_has_no_score(cli, shared_data):
    result = cli("import", shared_data / "tau/tau1/qwen3-4b-act-airline-incomplete.json")
    assert "8 of 50 episodes" in result.err
    assert rows_of(cli, "select status, runs.n, rate from run_scores join runs using (run_id)") == [
        {"status": "incomplete", "n": 50, "rate": None}
    ]
    assert pass_k(cli) == []


def test_a_crash_stays_in_the_denominator_and_success_is_within_a_millionth(cli, load):
    episodes = [
        tau1_episode(task, trial, 1 - 1e-7 if task < 20 else 0.9) for task in range(50) for trial in (3, 4)
    ]
    episodes[0] = {"task_id": 0, "trial": 3, "reward": 0.0, "info": {"error": "KeyError: 'x'"}, "traj": []}
    load(episodes)
    assert pass_k(cli) == [39 / 100, 19 / 50]
    assert rows_of(cli, "select domain, do_nothing_rate from tau_runs") == [
        {"domain": "airline", "do_nothing_rate": 0.2}
    ]


def test_ids_may_have_a_decimal_point_and_errors_lose_their_home_folder(cli, load):
    load([{**tau1_episode(3.0, 0.0), "info": {"error": "No such file: /home/ann/db.json"}}])
    assert rows_of(cli, "select case_id, error from outputs where fault = 'generation'") == [
        {"case_id": "3", "error": "No such file: ~/db.json"}
    ]


def test_one_missing_episode_makes_a_run_incomplete(cli, load):
    load([tau1_episode(task, trial) for task in range(50) for trial in range(2)][:-1])
    assert rows_of(cli, "select status from runs") == [{"status": "incomplete"}]


def test_the_makers_file_name_gives_the_agent_and_the_user(cli, load):
    load([tau1_episode(0)], "act-Qwen3-4B-0.0_range_0--1_user-Qwen3-32B-llm_0211005436.json")
    (run,) = rows_of(cli, "select model, user_simulator from runs join tau_runs using (run_id)")
    assert run == {"model": "Qwen3-4B", "user_simulator": "Qwen3-32B"}


def test_files_share_a_suite_only_where_their_tasks_agree(cli, load):
    whole = [tau1_episode(task) for task in range(50)]
    load(whole, "whole.json")
    load(whole[:5], "part.json")
    whole[7]["info"]["task"]["instruction"] = "Something else."
    load(whole, "revised.json")
    suites = {row["run_name"]: row["suite"] for row in rows_of(cli, "from runs")}
    assert suites["whole"] == suites["part"] == "tau1/airline" != suites["revised"]


def test_importing_again_changes_nothing_even_after_a_fuller_file(cli, load):
    whole = [tau1_episode(task) for task in range(50)]
    for content, name in ((whole[:5], "part.json"), (whole, "whole.json"), (whole[:5], "part.json")):
        assert load(content, name).code == 0
    assert len(rows_of(cli, "from runs")) == 2


def test_an_infrastructure_error_is_not_dropped_as_tau3_drops_it(cli, load):
    load(tau2_file([simulation("0"), {"task_id": 1, "termination_reason": "infrastructure_error"}]))
    (score,) = rows_of(cli, "from run_scores join tau_runs using (run_id)")
    assert (score["version"], score["n"], score["rate"]) == ("tau3", 2, 0.5)
    assert "2 of 50 cases; 1 infrastructure failure" in score["marks"]


def test_a_trial_that_was_planned_and_never_played_makes_a_run_incomplete(cli, load):
    load(tau2_file([simulation("0"), simulation("1")], trials=4))
    assert rows_of(cli, "select status, trials from runs") == [{"status": "incomplete", "trials": 4}]


def test_revised_tasks_that_do_not_say_so_are_marked(cli, load):
    tasks = [str(number) for number in range(50)]
    load(tau2_file([simulation(task) for task in tasks], tasks))
    assert "tasks differ from tau2 v0.2.0" in rows_of(cli, "from runs")[0]["marks"]


def test_another_domain_is_read_with_no_floor(cli, load):
    load(tau2_file([simulation("[mms]a|b")], ["[mms]a|b"], domain="telecom"))
    assert rows_of(cli, "select n, do_nothing_rate from tau_runs") == [{"n": 1, "do_nothing_rate": None}]


def test_a_transcript_takes_openais_shape_and_a_key_is_left_behind(cli, load):
    messages = [
        {"role": "assistant", "tool_calls": [{"id": "c", "name": "f", "arguments": {"a": 1}}], "cost": 2},
        {"role": "tool", "id": "c", "content": "ok"},
    ]
    load(tau2_file([simulation("0", messages=messages)], ["0"]))
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
    assert json.loads(rows_of(cli, "from outputs")[0]["transcript"]) == [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "ok", "tool_call_id": "c"},
    ]
    assert "sk-secret" not in cli("sql", "from run_facts").out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([tau1_episode(0), tau1_episode(0)], "2 episodes of task '0', trial 0"),
        ([tau1_episode(0, reward="1")], "line 2: the reward"),
        ([tau1_episode(0, reward=float("nan"))], "the reward is NaN"),
        ([tau1_episode(0, trial=10**9)], "the trial"),
        ([tau1_episode(0), 3], "not a tau-bench episode"),
        (tau2_file([]), "no episodes"),
        (tau2_file([simulation(None)]), "simulation 1: the task's id is missing"),
        (tau2_file([simulation("0")], trials=10**9), "num_trials"),
    ],
)
def test_a_bad_file_is_refused_and_nothing_is_stored(cli, load, content, message):
    result = load(content)
    assert result.code == 2
    assert message in result.err
    assert rows_of(cli, "from suites") == []


@pytest.mark.slow
def test_the_run_page_names_the_version_and_the_user_and_shows_the_floor(cli, load, workspace):
    load(
        [tau1_episode(task, reward=task % 2) for task in range(50)],
        "act-a-0.0_range_0--1_user-big-llm_1.json",
    )
    assert cli("build").code == 0
    (page,) = (workspace.root / "site/results/runs").glob("*/index.html")
    html = page.read_text()
    assert all(
        text in html
        for text in ("<dd>tau1</dd>", "<dd>big</dd>", "does nothing scores at least <strong>20.00")
    )
