-- One row per file behind a suite, a run or another subject, with its SHA-256. The path of a private file
-- is relative to the lake's private part.
create view evidence_files as
select
    kind,
    subject,
    content,
    path,
    sha256,
    size_bytes,
    n_rows,
    is_private,
    subject_id
from lake_files
order by kind, subject, subject_id, is_private, content;
