-- A percentile of a list by nearest rank, ignoring NULLs: the 99th of 20 values is their maximum.
create macro nearest_rank(sample, percentile) as
list_sort(sample, 'asc', 'nulls last')[greatest(1, ceil(list_count(sample) * percentile / 100))::bigint];
