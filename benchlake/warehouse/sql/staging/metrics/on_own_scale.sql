-- A ratio of sums as its metric is quoted. Rounding keeps the order of a sum from showing.
create macro on_own_scale(kind, ratio) as
if(kind = 'perplexity', exp(round(ratio, 10)), round(ratio, 10));
