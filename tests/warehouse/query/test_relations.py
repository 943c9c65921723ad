from benchlake.warehouse.query.relations import in_dependency_order


def test_no_relation_needs_one_that_needs_it():
    """A column that shares a view's name looks like a need. Write it as `table.column`."""
    defined = set()
    for relation in in_dependency_order():
        assert set(relation.needs) <= defined, relation.name
        defined.add(relation.name)
