"""Models that run in this process, through transformers."""

import logging
import os

# oneDNN keeps half a megabyte for each shape of product that it has run, for 1,024 shapes by default,
# and the fast engine's steps come in every width.
for _name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_name, "32")

# Importing transformers imports torchao, which warns about GPU kernels that a CPU build cannot load.
for _name in ("torchao", "torch.utils._pytree"):
    logging.getLogger(_name).addFilter(lambda record: record.levelno >= logging.ERROR)
