-- The starting state of a patch. `net_gain` is the held-out cases gained less those lost, of `n`;
-- `introduced` is the regression cases that the base passed and the patch fails, and `net_drop` is those
-- less the ones it fixed. All but `min_gain_pp` count cases, and the gain is compared in decimal
-- arithmetic, so exactly +10 points meets a threshold of 10. NULL with no cases or an unknown argument.
create macro evidence_state(net_gain, n, introduced, net_drop, min_gain_pp, allowance) as
case
    when coalesce(n, 0) <= 0 or list_count([net_gain, introduced, net_drop, min_gain_pp, allowance]) < 5
        then null
    when net_gain <= 0 or net_drop > allowance then 'DEGRADED'
    when net_gain::bigint * 100 >= min_gain_pp::decimal(20, 12) * n::bigint and introduced <= allowance
        then 'IMPROVED_ON_SCOPE'
    else 'EXPERIMENTAL'
end;
