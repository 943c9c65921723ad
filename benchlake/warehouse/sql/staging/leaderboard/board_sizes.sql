-- One row per board: how many rows it has, and how many of them have a rank.
create view board_sizes as
select
    setting.board,
    count(board_ranks.row_id) as n_rows,
    count(board_ranks.rank) as n_ranked
from board_settings as setting
left join board_ranks on setting.board = board_ranks.board
group by setting.board, setting.position
order by setting.position;
