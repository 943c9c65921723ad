-- Compare two runs
select n, baseline_only, candidate_only, difference, ci_low, ci_high, p_value, method
from comparison($baseline, $candidate)
