-- The two-sided p-value under a method that paired_method chose. `cluster_sums` lists each cluster's
-- summed difference.
create macro paired_p(method, difference, standard_error, candidate_only, baseline_only, cluster_sums) as
case method
    when 'McNemar mid-p, Tango interval' then mcnemar_mid_p(candidate_only, baseline_only)
    when 'exact sign-flip' then sign_flip_p(cluster_sums)
    else least(2 * t_tail(abs(difference) / standard_error, len(cluster_sums) - 1), 1)
end;
