-- One row per suite and hash of cases whose runs count as uses of it: its own, and its earlier versions'.
create view counted_versions as
select suite_id, sha256 from lake_suites
union
select later.suite_id, earlier.sha256
from lake_suites as later
inner join lake_suites as earlier on list_contains(later.earlier_versions, earlier.suite_id);
