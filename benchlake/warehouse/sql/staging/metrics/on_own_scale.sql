-- A ratio of sums as its metric is quoted. Rounding keeps the order of a sum from showing.
create macro on_own_scale(kind, ratio) as
case
    when kind = 'perplexity' then exp(round(ratio, 10))
    when kind = 'weighted_rate' and ratio not between 0 and 1 then (ratio > 1)::double
    else round(ratio, 10)
end;
