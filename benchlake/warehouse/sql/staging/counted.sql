-- A count with its noun, such as '3 missing outputs'; NULL where the count is 0.
create macro counted(n, noun) as
case when n > 0 then n || ' ' || noun || case when n > 1 then 's' else '' end end;
