-- F1 from true positives, false positives and false negatives; NULL where all three are 0.
create macro f1_score(tp, fp, fn) as 2 * tp / nullif(2 * tp + fp + fn, 0);
