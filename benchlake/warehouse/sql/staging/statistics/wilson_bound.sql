-- One end of the Wilson score interval: the lower for a negative z, the upper for a positive one.
-- The counts may be fractional, as they are after dividing by a design effect. NULL where n is 0.
create macro wilson_bound(successes, n, z) as
case
    when n <= 0 then null
    when successes <= 0 and z < 0 and n > 0 then 0::double
    when successes >= n and z > 0 then 1::double
    else
        (
            successes + pow(z, 2) / 2
            + z * sqrt(greatest(successes::double * (n - successes) / n, 0) + pow(z, 2) / 4)
        ) / (n + pow(z, 2))
end;
