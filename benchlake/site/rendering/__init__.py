"""Jinja, escaping and links: how a row of a view becomes safe text on a page."""
