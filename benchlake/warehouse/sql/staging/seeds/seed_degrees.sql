-- The degrees of freedom of a `total` variance, of which `measured` rests on seeds with `df` of their own.
-- Satterthwaite would square the ratio, which trusts two or three seeds that agree by chance too much.
create macro seed_degrees(total, measured, df) as
least(coalesce(df * greatest(total / nullif(measured, 0), 1), 1e6), 1e6);
