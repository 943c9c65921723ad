"""Progress, and its estimate of the time left."""

from benchlake.console import Pace, progress


def shown(total, times):
    pace, texts = Pace(total, 0), []
    for now in times:
        pace.record(1, now)
        texts.append(str(pace))
    return texts


def test_the_time_to_load_a_model_is_no_part_of_the_estimate():
    texts = shown(60, [40 + step for step in range(10)])
    assert texts[0] == "1 of 60 done"
    assert texts[-1] == "10 of 60 done, about 0:00:50 left"


def test_a_batch_whose_replies_end_in_a_burst_gets_no_estimate():
    stragglers = [20, 26, 29, 31, 32, 33, 34, 35]
    assert not any("left" in text for text in shown(60, stragglers + [36] * 52))


def test_a_long_run_of_many_batches_gets_an_estimate_early():
    batches = [10 * (index // 50) for index in range(1050)]
    assert shown(100_000, batches)[-1].startswith("1,050 of 100,000 done, about 5:")


def test_a_finished_job_does_not_read_as_a_full_score(capsys):
    with progress("base", 60, 58) as advance:
        advance(2)
        advance(0)
    assert capsys.readouterr().err == "base: all 60 done, took 0:00:00\n"
