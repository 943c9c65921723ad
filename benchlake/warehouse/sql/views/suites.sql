-- One row per suite. `sha256` is the hash of its canonical cases, and `problem` says why it is unusable.
-- A version that is not the latest is named NAME@v1. `changes` counts what it changed in the one before.
create view suites as
select
    suite_id,
    suite,
    n,
    scorer,
    disclosure,
    split,
    sha256,
    source,
    revision,
    licence,
    is_synthetic,
    max_new_tokens,
    benchmark,
    details,
    problem,
    created_at,
    extract_rules,
    version,
    is_latest,
    changes
from lake_suites
order by suite;
