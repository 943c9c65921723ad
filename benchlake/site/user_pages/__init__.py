"""Tables, values and charts inside the user's own Markdown."""
