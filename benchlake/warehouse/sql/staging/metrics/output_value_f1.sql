-- One output's F1 over argument values. With no arguments on either side, it is 1 if the output is valid.
create macro output_value_f1(tp, fp, fn, is_valid) as coalesce(f1_score(tp, fp, fn), is_valid::integer, 0);
