"""Models that run in this process, through transformers."""

import logging

# Importing transformers imports torchao, which warns about GPU kernels that a CPU build cannot load.
for _name in ("torchao", "torch.utils._pytree"):
    logging.getLogger(_name).addFilter(lambda record: record.levelno >= logging.ERROR)
