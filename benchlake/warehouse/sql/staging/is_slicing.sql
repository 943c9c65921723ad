-- Whether a dimension groups cases, given its number of values and the size of its largest slice. A tag
-- that is unique to each case, such as an id or a timestamp, does not; two lone values are too few to tell.
create macro is_slicing(dimension, n_values, largest) as
dimension = 'scenario' or n_values <= 2 or largest > 1;
