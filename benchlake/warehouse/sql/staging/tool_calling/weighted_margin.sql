-- An aggregate: how far one end of a weighted mean's interval lies from it, given that end of each
-- independent rate's Wilson interval. Squaring and adding the distances (the MOVER method) still gives a
-- width where a small group scores 0 or 1, which a bootstrap or a standard error would not.
create macro weighted_margin(rate, bound, weight) as
round(sqrt(sum(pow(weight * (rate - bound), 2))) / sum(weight), 12);
