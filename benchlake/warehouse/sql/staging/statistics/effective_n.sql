-- The number of independent cases that n cases in families are worth: n over the design effect, which is
-- at least 1. A rate of 0 or 1 shows no variance to estimate that from, so each family counts once.
create macro effective_n(n, n_families, rate, design_effect) as
case
    when n_families is null then n::double
    when rate <= 0 or rate >= 1 or design_effect is null then n_families::double
    else n / greatest(design_effect, 1)
end;
