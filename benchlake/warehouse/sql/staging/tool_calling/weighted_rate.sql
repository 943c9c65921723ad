-- An aggregate: the weighted mean of the rates in a group, or NULL if any of them is missing.
-- It is rounded so that the order in which threads add cannot show.
create macro weighted_rate(rate, weight) as
case when count(rate) = count(*) then round(sum(weight * rate) / sum(weight), 12) end;
