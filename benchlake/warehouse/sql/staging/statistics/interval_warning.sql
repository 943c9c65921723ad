-- Why an interval and its p-value disagree, in words; NULL where they agree.
create macro interval_warning(p_value, ci_low, ci_high) as
case
    when p_value < 0.05 and 0 between ci_low and ci_high
        then 'The interval includes 0, as it errs on the wide side; the verdict follows the test.'
    when p_value >= 0.05 and 0 not between ci_low and ci_high
        then 'The interval excludes 0, but it is approximate; the verdict follows the test.'
end;
