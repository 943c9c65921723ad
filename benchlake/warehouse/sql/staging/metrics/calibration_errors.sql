-- One row per run that was scored by likelihood: the expected calibration error over ten equal bins of
-- confidence. It is biased upwards on few cases, so it has no interval.
create view calibration_errors as
with bins as (
    select run_id, count(*) as size, abs(sum((confidence - score)::decimal(18, 15))) as gap
    from stored_verdicts
    where confidence is not null
    group by run_id, least(floor(confidence * 10), 9)
)

select run_id, sum(gap)::double / sum(size) as value from bins
group by run_id;
