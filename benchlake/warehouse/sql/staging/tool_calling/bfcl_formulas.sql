-- One row per BFCL version, figure and category: the category's part in the figure. A weight is relative,
-- and is NULL where the figure pools cases, so that the category weighs as much as it has cases.
create view bfcl_formulas as
with parts (versions, figure, weight, categories) as (
    values
    (['v3', 'v4'], 'average', 1, ['simple_python', 'multiple', 'parallel', 'parallel_multiple']),
    (['v3', 'v4'], 'average', 1, ['live_simple', 'live_multiple', 'live_parallel', 'live_parallel_multiple']),
    (['v3', 'v4'], 'average', 1, ['irrelevance', 'live_relevance']),
    (['v3', 'v4'], 'simple', 1, ['simple_python', 'simple_java', 'simple_javascript']),
    -- The three languages share the weight of one category.
    (['v3', 'v4'], 'non_live', 1, ['simple_python', 'simple_java', 'simple_javascript']),
    (['v3', 'v4'], 'non_live', 3, ['multiple', 'parallel', 'parallel_multiple']),
    (['v3'], 'non_live', 3, ['irrelevance']),
    (['v3', 'v4'], 'live', null, ['live_simple', 'live_multiple', 'live_parallel', 'live_parallel_multiple']),
    (['v3'], 'live', null, ['live_irrelevance', 'live_relevance']),
    (['v4'], 'irrelevance', 1, ['irrelevance', 'live_irrelevance']),
    (['v3', 'v4'], 'multi_turn', 1, ['multi_turn_base', 'multi_turn_long_context']),
    (['v3', 'v4'], 'multi_turn', 1, ['multi_turn_miss_func', 'multi_turn_miss_param'])
),

by_version as (
    select
        unnest(versions) as version,
        figure,
        weight,
        categories
    from parts
)

select
    version,
    figure,
    unnest(categories) as category,
    weight
from by_version;
