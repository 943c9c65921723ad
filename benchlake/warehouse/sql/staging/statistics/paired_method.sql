-- The test that suits a pair of runs. A cluster is a family, or a case that has none, so families of one
-- case each change nothing.
create macro paired_method(is_right_or_wrong, n, n_clusters, standard_error) as
case
    when n_clusters = n and is_right_or_wrong then 'McNemar mid-p, Tango interval'
    when n_clusters < least(n, 10) or coalesce(standard_error, 0) = 0 then 'exact sign-flip'
    when n_clusters < n then 'cluster-robust t'
    else 'paired t'
end;
