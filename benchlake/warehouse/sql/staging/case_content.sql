-- The SHA-256 of what a stored case asks and expects, whatever its id. NULL where its text is private.
create macro case_content(stored) as
sha256(stored['messages'] || concat(stored['tools'], stored['choices']) || stored['target']);
