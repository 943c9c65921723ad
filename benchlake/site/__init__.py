"""Rows of views, rendered as Markdown pages and charts for MkDocs."""
