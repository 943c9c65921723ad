"""Rows of our own in the layout of google/mobile-actions."""


def _tool(name, **properties):
    return {"function": {"name": name, "parameters": {"type": "OBJECT", "properties": properties}}}


def phone_row(request, *places, split="train"):
    calls = [{"function": {"name": "show_map", "arguments": {"query": place}}} for place in places]
    return {
        "metadata": split,
        "tools": [_tool("wave"), _tool("show_map", query={"type": "STRING"})],
        "messages": [
            {"role": "developer", "content": "It is noon."},
            {"role": "user", "content": request},
            {"role": "assistant", "tool_calls": calls},
        ],
    }
