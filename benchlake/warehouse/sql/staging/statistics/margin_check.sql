-- One row: whether a difference's lower bound lies above a declared margin.
create macro margin_check(lower_bound, allowed) as table
    select allowed as margin, is_no_worse(lower_bound, allowed) as is_no_worse;
