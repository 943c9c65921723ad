"""What the case browser and the SQL page load in the reader's browser."""
