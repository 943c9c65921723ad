"""Setting a model's reasoning aside, so that a call it only thought about is not taken as made."""

BLOCKS = (("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]"))
_OPENS_CALL = ("{", "[", "<tool_call>", "<start_function_call>", "<|")


def without_reasoning(text: str) -> str:
    """The text after a leading reasoning block. A block that never closes leaves no answer."""
    start = text.lstrip()
    for opener, closer in BLOCKS:
        if start.startswith(opener):
            return start.partition(closer)[2].lstrip()
    # Some templates open the block in the prompt. In a reply that starts as a call, the tag is an argument's.
    if not start.startswith(_OPENS_CALL):
        for _, closer in BLOCKS:
            if closer in start:
                return start.partition(closer)[2].lstrip()
    return text
