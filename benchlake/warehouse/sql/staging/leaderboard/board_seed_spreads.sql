-- One row per board and row with seeds: half the width of the 95% t interval of its accuracy over them.
-- The widths of its suites are added, as if a seed that is good at one were as good at all.
create view board_seed_spreads as
with cells as (
    select
        board,
        row_id,
        run_id,
        component,
        category,
        seed_run_ids,
        share * weight / sum(share * weight) over (partition by board, row_id) as portion
    from board_cells
    where is_complete
),

each_seed as (
    select cells.board, cells.row_id, cells.run_id, sum(cells.portion * own.rate) as score
    from (select *, unnest(seed_run_ids) as seed_id from cells) as cells
    inner join run_categories as own
        on
            cells.seed_id = own.run_id
            and cells.component = own.component
            and cells.category is not distinct from own.category
    group by cells.board, cells.row_id, cells.run_id, cells.seed_id
),

listed as (
    select board, row_id, list(score order by score) as scores from each_seed
    group by board, row_id, run_id
)

select board, row_id, round(sum(half_width), 10) as half_width from pass_spreads('listed')
group by board, row_id;
