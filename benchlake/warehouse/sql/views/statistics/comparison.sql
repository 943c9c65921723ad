-- One row for two runs, each given by name or id prefix: the paired counts, the difference (candidate
-- minus baseline, as a fraction), its 95% interval and p-value, and the method that the data call for.
-- Every interval allows for families. The counts are NULL with trials or partial credit. The verdict is the
-- candidate's and follows the p-value alone. `detectable_difference` is the smallest found with 80% power.
-- Runs on different cases or scorers are refused; `overlap := true` compares the cases they share.
-- For a run made with `--until-decided`, the cases are those that it ran, and the intervals and the p-value
-- are anytime-valid. Otherwise the test is corrected for the prompts that were tried, and `caution` says so.
create macro comparison(baseline, candidate, overlap := false) as table
    with lone as materialized (select *, true as is_rate from lone_comparison(baseline, candidate, overlap))

    select * exclude (is_rate) from corrected_for_picking('lone');  -- noqa: AM04
