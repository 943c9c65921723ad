-- A class's weight in an average of F1. A class that is no case's gold has none.
create macro class_weight(metric, support) as
if(metric = 'weighted_f1', support, (support > 1e-9)::integer);
