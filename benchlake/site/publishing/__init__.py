"""From Markdown pages to the built site, through MkDocs."""
