-- The id of a leaderboard row: its label, and the imported file where its figures are only reported.
create macro board_row_id(label, figure_id) as left(md5(coalesce(figure_id, '') || ' ' || label), 12);
