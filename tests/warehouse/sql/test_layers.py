import re

from benchlake.warehouse.query.relations import all_relations


def test_staging_and_summaries_read_no_public_view():
    relations = all_relations().values()
    public = "|".join(relation.name for relation in relations if relation.kind == "views")
    found = [
        (relation.name, view)
        for relation in relations
        if relation.kind in ("staging", "summaries")
        for view in re.findall(rf"\b(?:from|join)\s+({public})\b", re.sub("--.*", "", relation.sql))
    ]
    assert found == []
