-- For the published database alone. A view is stored as parsed, and DuckDB 2 parses `if(...)` as a call,
-- whereas DuckDB 1.4 has it only as syntax and would find no such function.
create macro if(condition, if_true, if_false) as case when condition then if_true else if_false end;
