-- A text as one word of a POSIX shell command, in quotes where it needs them.
create macro shell_word(word) as
if(regexp_full_match(word, '[\w@%+=:,./-]+'), word, '''' || replace(word, '''', '''"''"''') || '''');
