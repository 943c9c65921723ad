-- An aggregate over families, each with its number of cases and their total: the sum of the squared
-- distances of the totals from what the overall mean predicts. Every clustered variance starts from it.
create macro family_residuals(size, total) as
greatest(
    round(
        sum(total * total) - 2 * sum(total) / sum(size) * sum(size * total)
        + pow(sum(total) / sum(size), 2) * sum(size * size),
        7
    ),
    0
);
