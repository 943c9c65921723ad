-- How many pairs of runs a user could have picked in place of these two rows of `prompt_searches`: any two
-- prompts of one search, or one from each of two searches, or any two runs of a sweep over several models.
create macro possible_pairs(a, b) as
greatest(
    case
        when a.search_id <> b.search_id then a.n_prompts * b.n_prompts
        when a.prompt_key <> b.prompt_key then a.n_prompts * (a.n_prompts - 1) // 2
    end,
    if(a.sweep_id = b.sweep_id and a.run_id <> b.run_id, a.sweep_size * (a.sweep_size - 1) // 2, 1)
);
