-- One row per case of the one run in scope, in order of its key: its scenario, and a number for its family
-- (or for itself, where it has none). The numbers follow the ids, so no bootstrap depends on the hash.
create view board_clusters as
select
    coalesce(scenario, '') as scenario,
    dense_rank() over (order by family, if(family is null, case_id, null)) as cluster
from stored_verdicts
where trial = 0
order by hash(case_id);
