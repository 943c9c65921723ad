-- A hash of JSON text that ignores letter case, spacing and punctuation.
create macro loose_text(json_text) as
md5(regexp_replace(lower(nfc_normalize(json_text)), '(\\[nrt"]|[\s.,;:!?"])+', ' ', 'g'));
