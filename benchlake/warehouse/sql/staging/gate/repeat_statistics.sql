-- One row: `pass_spreads` for one list of scores.
create macro repeat_statistics(given) as table
    with passes as (select given::double[] as scores)

    select * exclude (scores, half_width) from pass_spreads('passes');
