-- The candidate's verdict, which follows the p-value alone.
create macro paired_verdict(p_value, difference) as
if(p_value < 0.05, if(difference > 0, 'better', 'worse'), 'no detectable difference');
