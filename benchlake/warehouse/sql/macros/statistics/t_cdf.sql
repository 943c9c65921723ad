-- The chance that Student's t on df degrees of freedom is at most t.
create macro t_cdf(t, df) as (t > 0)::int + if(t > 0, -1, 1) * t_tail(abs(t), df);
