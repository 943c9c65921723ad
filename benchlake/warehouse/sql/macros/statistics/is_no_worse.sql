-- Whether the lower bound of a difference lies above a declared margin, both as fractions: a margin of
-- 0.02 allows a drop of under 2 points. Without a bound it is false: not significant does not mean equal.
create macro is_no_worse(ci_low, margin) as coalesce(ci_low > -abs(margin), false);
