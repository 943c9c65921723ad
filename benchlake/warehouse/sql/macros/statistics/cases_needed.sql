-- The cases needed to detect a paired difference at the 5% level (Miller, 2024, arXiv 2411.00640).
-- `variance` is that of one case's difference: for right-or-wrong scores, about the discordant share.
create macro cases_needed(variance, difference, design_effect := 1, power := 0.8) as
ceil(
    pow((1.959963984540054e0 + normal_quantile(power)) / nullif(difference, 0), 2) * variance * design_effect
)::bigint;
