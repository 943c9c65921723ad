-- The two-sided p-value under a method that paired_method chose. `t` is the difference over its standard
-- error, and `cluster_sums` lists each cluster's summed difference. Each method reads only what it needs.
create macro paired_p(method, candidate_only, baseline_only, t, n_clusters, cluster_sums) as
case method
    when 'McNemar mid-p, Tango interval' then mcnemar_mid_p(candidate_only, baseline_only)
    when 'exact sign-flip' then sign_flip_p(cluster_sums)
    else least(2 * t_tail(abs(t), n_clusters - 1), 1)
end;
