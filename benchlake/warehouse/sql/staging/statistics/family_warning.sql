-- Why these families make weak evidence, in words; NULL where they do not.
create macro family_warning(n, n_families, largest_family, largest_size) as
case
    when n_families > 1 and largest_size > least(n / 2, greatest(n / 4, 2 * n / n_families))
        then printf(
            'The family ''%s'' holds %d of the %d cases and outweighs the rest. Its cases can rise or fall '
            || 'together, so they count for little more than one.',
            left(largest_family::varchar, 80), largest_size, n
        )
    when n_families < 5
        then printf('No difference can reach p < 0.05 with under 5 families; there are %d.', n_families)
    when n_families < 30
        then printf('There are only %d families. Under 30, only a large difference shows.', n_families)
end;
