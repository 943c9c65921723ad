-- One row per suite and case. `messages`, `tools`, `target` and `choices` are JSON text, and NULL unless the
-- suite is open. A sealed suite shows salted ids; with `sql --private`, `source_id` is the real one.
create view cases as
select
    lake_suites.suite,
    stored_cases.case_id,
    stored_cases.family,
    stored_cases.scenario,
    stored_cases.tags,
    stored_cases.messages,
    stored_cases.tools,
    stored_cases.target,
    case_content(stored_cases) as content_sha256,
    stored_cases.source_id,
    stored_cases.suite_id,
    stored_cases.choices
from stored_cases
inner join lake_suites on stored_cases.suite_id = lake_suites.suite_id;
