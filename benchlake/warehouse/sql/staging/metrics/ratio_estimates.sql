-- One row per run and named metric that is not a plain rate: a ratio of sums, with a 95% t interval over
-- families. A perplexity is the exponential of its ratio. A figure of a whole corpus has no interval, and a
-- weighted rate has Wilson's, on as many cases as its weights are worth.
create view ratio_estimates as
with families as (
    select
        run_id,
        metric,
        any_value(kind) as kind,
        count(total) = count(*) as is_known,
        sum(total) as family_total,
        sum(size) as family_size
    from named_metrics
    where kind <> 'rate'
    group by run_id, metric, family, if(family is null, case_id, null)
),

ratios as (
    select
        run_id,
        metric,
        any_value(kind) as ratio_kind,
        count(*) as m,
        pow(sum(family_size), 2) / sum(family_size * family_size) as worth,
        if(bool_and(is_known), sum(family_total) / nullif(sum(family_size), 0), null) as ratio,
        sqrt(family_residuals(family_size, family_total) * m / nullif(m - 1, 0)) / sum(family_size) as spread
    from families
    group by run_id, metric
),

bounds as (
    select
        *,
        ratio_kind = 'weighted_rate' as is_rate,
        if(is_rate, round(ratio, 10), null) * worth as hits,
        if(ratio_kind = 'corpus', null, t_quantile(0.975, m - 1) * spread) as reach
    from ratios
)

select
    run_id,
    metric,
    on_own_scale(ratio_kind, ratio) as value,
    on_own_scale(ratio_kind, if(is_rate, wilson_low(hits, worth), ratio - reach)) as ci_low,
    on_own_scale(ratio_kind, if(is_rate, wilson_high(hits, worth), ratio + reach)) as ci_high,
    is_rate
from bounds;
