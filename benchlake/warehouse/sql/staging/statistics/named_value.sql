-- The value under a name in a list of names and values, such as a case's tags; NULL where it is absent.
create macro named_value(entries, wanted) as
list_filter(entries, lambda _entry: _entry['name'] = wanted)[1]['value'];
