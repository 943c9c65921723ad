"""Verdicts from the makers' checker. It runs in their environment: JSON Lines in, one JSON list out.

Their checker passes replies to `eval`, so it must only ever see the replies that the tests write.
"""

import json
import sys
from functools import cache

from bfcl_eval.constants.enums import Language, ReturnFormat
from bfcl_eval.constants.model_config import MODEL_CONFIG_MAPPING
from bfcl_eval.eval_checker import eval_runner

MODELS = {
    "python": "Qwen/Qwen3-4B-Instruct-2507",
    "hermes": "Qwen/Qwen3-4B-Instruct-2507-FC",
    "json": "Salesforce/Llama-xLAM-2-8b-fc-r",
    "llama3": "meta-llama/Llama-3.1-8B-Instruct-FC",
    "openai": "DeepSeek-V3.2-Exp-FC",
}


@cache
def handler_of(model):
    # Made without its constructor, which would build an API client.
    config = MODEL_CONFIG_MAPPING[model]
    handler = object.__new__(config.model_handler)
    handler.model_name, handler.is_fc_model = model, config.is_fc_model
    return handler


def verdict(row):
    model, category, prompt = MODELS[row["format"]], row["category"], {"function": row["function"]}
    start = (handler_of(model), row["id"], row["result"])
    if "relevance" in category:
        return eval_runner._evaluate_single_relevance_entry(*start, prompt, model, category)["valid"]
    language = {"simple_java": "JAVA", "simple_javascript": "JAVASCRIPT"}.get(category, "PYTHON")
    try:
        return eval_runner._evaluate_single_ast_entry(
            *start, row["ground_truth"], prompt, model, category, Language[language], ReturnFormat[language]
        )["valid"]
    except (AttributeError, TypeError):
        return False  # It crashes on some wrong values, such as a number where a dict belongs.


print(json.dumps([verdict(json.loads(line)) for line in sys.stdin]))
