-- One row per patch evaluation and rival (base or control): the test of `comparison` between that arm and
-- the patched one on the target suite, for all evaluations at once.
create view patch_tests as
with differences as (
    select
        evaluation_id,
        family,
        if(family is null, case_id, null) as lone_case,
        unnest(['base', 'control']) as rival,
        is_patched_correct::int - unnest([is_base_correct, is_control_correct])::int as change
    from patch_cases
    where attempt = 0 and role = 'target'
),

clusters as (
    select
        evaluation_id,
        rival,
        count(*) as size,
        count(*) filter (where change = 1) as gained,
        count(*) filter (where change = -1) as lost,
        sum(gained - lost) over arm_pair / sum(size) over arm_pair as mean_change
    from differences
    where change is not null
    group by evaluation_id, rival, family, lone_case
    window arm_pair as (partition by evaluation_id, rival)
),

moments as materialized (
    select
        evaluation_id,
        rival,
        sum(size)::bigint as n,
        count(*) as n_clusters,
        sum(gained)::bigint as n_gained,
        sum(lost)::bigint as n_lost,
        list((gained - lost)::double) as cluster_sums,
        sum(pow(gained - lost - size * mean_change, 2)) as residuals
    from clusters
    group by evaluation_id, rival
),

chosen as materialized (
    select
        *,
        (n_gained - n_lost) / n as difference,
        round(sqrt(residuals * n_clusters / nullif(n_clusters - 1, 0)) / n, 12) as standard_error,
        paired_method(true, n, n_clusters, standard_error) as method
    from moments
)

select
    evaluation_id,
    rival,
    nullif(n_clusters, n) as n_families,
    method,
    paired_p(method, n_gained, n_lost, difference / standard_error, n_clusters, cluster_sums) as p_value
from chosen;
