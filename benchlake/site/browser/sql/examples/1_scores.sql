-- Scores
select suite, run_name, n_correct, n, rate, ci_low, ci_high
from run_scores
order by suite asc, rate desc, run_name asc
