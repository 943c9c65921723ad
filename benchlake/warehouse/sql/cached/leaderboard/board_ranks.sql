-- One row per board and row: its group, its rank there, and whether it is on the group's Pareto front.
-- The group with most suites comes first; then one with ranks, with more cases, and with more rows.
-- The front is over accuracy, speed and memory, or over accuracy and size on a board that uses no speed.
create view board_ranks as
with placed as materialized (
    select
        board,
        row_id,
        group_key,
        round(accuracy, 12) as accuracy,
        if(unranked_reason is null, round(composite, 12), null) as merit,
        if(needs_speed, decode_tok_s, 0) as pace,
        if(needs_speed, memory_mib, parameters) as weight,
        (coalesce(len(scores), 0), count(merit) over peers > 0, coalesce(n_cases, 0), count(*) over peers) as fullness
    from board_rows
    window peers as (partition by board, group_key)
),

dominated as (
    select own.board, own.row_id
    from placed as own
    semi join placed as other
        on
            own.board = other.board
            and own.group_key = other.group_key
            and own.accuracy <= other.accuracy
            and own.pace <= other.pace
            and own.weight >= other.weight
            and (own.accuracy < other.accuracy or own.pace < other.pace or own.weight > other.weight)
)

select
    placed.board,
    placed.row_id,
    dense_rank() over (partition by placed.board order by placed.fullness desc, placed.group_key asc) as rank_group,
    if(
        placed.merit is null,
        null,
        rank() over (partition by placed.board, placed.group_key order by placed.merit desc nulls last)
    ) as rank,
    if(placed.accuracy + placed.pace + placed.weight is null, null, dominated.row_id is null) as is_pareto
from placed
left join dominated on placed.board = dominated.board and placed.row_id = dominated.row_id;
