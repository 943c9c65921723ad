"""The fast engine: transformers' own model, fed one unpadded row of tokens from many requests at once.

Read it in this order:

- `tree` cuts the prompts into spans, so that a shared prefix is computed and stored once.
- `scheduler` decides which tokens go into each step, within the memory budget.
- `drafts` guesses the next few tokens of a reply, for the same step to verify.
- `step` lays a step out as tensors, and `attention` computes over that layout.
- `loop` ties them together, and `packing` speeds up the linear layers on a CPU.

All state but the weights lives for one call of `loop.generate`, and no choice depends on the clock.
"""
