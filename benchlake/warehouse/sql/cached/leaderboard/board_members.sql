-- One row per board and row. A speed alone makes a row on a board that uses speed, unless it is only
-- reported and the label has a row already.
create view board_members as
with members as (
    select board, row_id, label, figure_id from board_cells
    union
    select uses.board, lone.row_id, lone.label, lone.figure_id
    from board_settings as uses
    cross join board_speeds as lone
    where
        uses.needs_speed
        and lone.figure_id is null
        and (lone.speed_id is not null or lone.label not in (select scored.label from board_cells as scored))
)

select
    members.*,
    uses.needs_speed
from members
inner join board_settings as uses on members.board = uses.board;
