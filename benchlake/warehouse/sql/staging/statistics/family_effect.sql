-- An aggregate over families, each with its number of cases and their total score: the design effect of
-- their rate. Wilson's interval on n over it allows for the families, and is unchanged for single cases.
-- The most that it can be is the size of the family of a typical case, where families pass or fail whole.
-- One imagined family of that kind joins the estimate, which then grows as families get few or unequal.
create macro family_effect(size, total) as
round(
    least(
        sum(size * size) / sum(size),
        greatest(
            (family_residuals(size, total) + sum(size * size) / sum(size))
            / (sum(total) * (1 - sum(total) / sum(size)) + 1)
            / greatest(1 - pow(1.959963984540054e0 / sum(size), 2) * sum(size * size), 1e-12),
            1
        )
    ),
    6
);
