-- One row per board, row, suite and category, with the run behind it. A row is a label, and reported
-- figures make rows of their own for each file. Of a label's runs on a suite, a board takes the one with most
-- categories, then on the latest version, then with the pinned prompt, then with most cases, then the newest.
-- Where that run has other seeds, the rate is their mean.
create view board_cells as
with wanted as (
    select
        board,
        unnest(components)['suite'] as suite,
        unnest(components)['title'] as title,
        unnest(components)['weight'] as weight,
        generate_subscripts(components, 1) as position
    from board_settings
),

categories as materialized (select * from run_categories),

chosen as (
    select
        categories.run_id,
        categories.component,
        any_value(categories.part) as own_part,
        any_value(categories.version) as own_version,
        any_value(runs.label) as own_label,
        any_value(runs.run_name) as run_name,
        count(*) over (partition by own_label, categories.component, own_part, own_version) as n_runs
    from categories
    inner join runs on categories.run_id = runs.run_id
    inner join run_conditions on categories.run_id = run_conditions.run_id
    group by categories.run_id, categories.component
    qualify row_number() over (
        partition by own_label, categories.component, own_part
        order by
            count(*) desc,
            own_version desc,
            bool_or(run_conditions.has_own_prompt and categories.category is not null) asc,
            sum(categories.n) desc,
            max(runs.created_at) desc,
            categories.run_id asc
    ) = 1
),

cells as (
    select
        chosen.own_label as label,
        null as figure_id,
        chosen.run_name,
        chosen.n_runs,
        categories.* exclude (part, version)
    from chosen
    inner join categories on chosen.run_id = categories.run_id and chosen.component = categories.component
    union all by name
    select
        label,
        figure_id,
        benchmark as component,
        nullif(metric, 'average') as category,
        value / 100 as rate,
        (metric = 'average')::double as share
    from reported_figures
    where named_value(details, 'format') = 'agentic leaderboard' and unit = '%'
)

select
    wanted.board,
    board_row_id(cells.label, cells.figure_id) as row_id,
    wanted.title,
    wanted.weight,
    wanted.position,
    cells.label,
    cells.figure_id,
    cells.component,
    cells.category,
    cells.scenario,
    cells.n,
    coalesce(board_seeds.rate, cells.rate) as rate,
    cells.share,
    cells.run_id,
    cells.run_name,
    cells.n_runs,
    board_seeds.seed_run_ids,
    round(sum(cells.share) over (partition by wanted.board, row_id, cells.component), 6) = 1 as is_complete
from cells
inner join wanted on cells.component = wanted.suite
left join board_seeds
    on
        cells.run_id = board_seeds.run_id
        and cells.component = board_seeds.component
        and cells.category is not distinct from board_seeds.category;
