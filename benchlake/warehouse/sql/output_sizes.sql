-- One row per output, in the order of its file: about how many bytes of text it holds.
-- A prompt's size is estimated from its token count, so that prompts need not be read.
select
    run_id,
    coalesce(strlen(output), 0) + coalesce(strlen(reasoning), 0) + coalesce(strlen(transcript), 0)
    + coalesce(strlen(tool_calls), 0) + coalesce(prompt_tokens, 0)::bigint * 8 as n_bytes
-- The files of the view stored_outputs. Read directly, they give a text's length without holding the text.
from read_parquet(getvariable('stored_outputs'), hive_partitioning = 0)
