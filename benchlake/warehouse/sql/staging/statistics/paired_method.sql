-- The name of the paired test and interval. On single right-or-wrong cases they reduce to two known ones.
create macro paired_method(is_plain) as
if(is_plain, 'McNemar mid-p, Tango interval', 'sign-flip test, widened interval');
