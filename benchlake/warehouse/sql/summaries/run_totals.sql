-- One row per run: every total that needs a pass over its verdicts.
-- Every case has the same number of trials, so the mean over outputs is the mean of the cases' means.
-- Scores are summed as decimals, which gives the same digits in whatever order threads add them.
create view run_totals as
with totals as (
    select
        run_id,
        count(*) as n_outputs,
        max(trial) + 1 as trials,
        count(*) filter (where correct) as n_correct_outputs,
        bool_and(score in (0, 1)) as is_binary,
        sum(score::decimal(18, 15))::double / count(*) as rate,
        sum(is_parsed::integer)::bigint as n_parsed,
        sum(is_valid::integer)::bigint as n_valid,
        count(*) filter (where is_truncated) as n_truncated,
        count(*) filter (where fault = 'missing') as n_missing,
        count(*) filter (where fault = 'infrastructure') as n_infrastructure,
        count(*) filter (where fault = 'generation') as n_generation,
        count(*) filter (where correct and (fault is not null or is_truncated)) as n_correct_on_failure,
        count(*) filter (where is_imported) as n_imported,
        count(key_tp) > 0 as has_gold_calls,
        count(is_false_action) as n_no_action,
        count(*) filter (where is_false_action) as n_false_actions
    from stored_verdicts
    group by run_id
),

families as (
    select
        run_id,
        count(*) as n_outputs,
        sum(score::decimal(18, 15))::double as total
    from stored_verdicts
    where
        run_id in (
            select with_family.run_id from stored_verdicts as with_family
            where with_family.family is not null
        )
    -- A case with no family is a family of its own.
    group by run_id, family, case when family is null then case_id end
),

spreads as (
    select
        families.run_id,
        count(*) as n_families,
        sum(pow(families.total - families.n_outputs * totals.rate, 2)::decimal(38, 15))::double as residuals
    from families
    inner join totals on families.run_id = totals.run_id
    group by families.run_id
)

select
    totals.*,
    spreads.n_families,
    clustered_variance(spreads.residuals, spreads.n_families, totals.n_outputs)
    * (totals.n_outputs / totals.trials)
    / nullif(totals.rate * (1 - totals.rate), 0) as design_effect
from totals
left join spreads on totals.run_id = spreads.run_id;
