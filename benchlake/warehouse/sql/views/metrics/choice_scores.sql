-- One row per run, case, trial and choice that was scored by likelihood. `choice` counts from 0, `logprob` is
-- the sum over its tokens, and `is_greedy` says that each was the model's first choice. A text that was
-- scored for perplexity is choice 0. A sealed suite has rows only under `sql --private`.
create view choice_scores as
with scored as (
    select run_id, case_id, trial, unnest(range(len(likelihoods))) as choice, unnest(likelihoods) as found
    from stored_outputs
    where likelihoods is not null
)

select
    lake_runs.run_name,
    scored.case_id,
    scored.trial,
    scored.choice,
    scored.found['logprob'] as logprob,
    scored.found['tokens'] as tokens,
    scored.found['is_greedy'] as is_greedy,
    scored.run_id
from scored
inner join lake_runs on scored.run_id = lake_runs.run_id;
