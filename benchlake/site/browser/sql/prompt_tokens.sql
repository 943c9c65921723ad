-- One row: the length of all prompts together.
select sum(prompt_tokens) as n from stored_outputs
