"""A patch's model card, and the code that loads the patch."""

import json

import jinja2
from markupsafe import Markup

from benchlake.site.content.patch_evidence import PatchEvidence
from benchlake.site.rendering.links import slug
from benchlake.site.rendering.templates import BUILT_IN, escaping_environment
from benchlake.warehouse.evidence.patch_plans import PatchPlan


def render_card(evidence: PatchEvidence) -> str:
    environment = escaping_environment(jinja2.FileSystemLoader(BUILT_IN))
    environment.filters.update(quoted=lambda text: Markup(json.dumps(text)))
    # In a fence nothing is decoded, and each value in the code is a one-line literal that cannot close it.
    code = Markup(loading_code(evidence.plan, "."))
    return environment.get_template("patch/card.md").render(evidence=evidence, row=evidence.row, code=code)


_OWN_PROMPT_FORMAT = "# Use the tokenizer and chat_template.jinja in the adapter's folder, whichever it has."


def loading_code(plan: PatchPlan, folder: str | None = None) -> str:
    subject = plan.subject
    base = json.dumps(subject.base_model)
    if subject.base_revision:
        base += f", revision={json.dumps(subject.base_revision)}"
    adapter = json.dumps(folder or f"packages/{slug(plan.title)}")
    return "\n".join(
        [
            "from peft import PeftModel",
            "from transformers import AutoModelForCausalLM, AutoTokenizer",
            "",
            f"tokenizer = AutoTokenizer.from_pretrained({base})",
            *([_OWN_PROMPT_FORMAT] if subject.adapter_prompt_sha256 else []),
            f"base = AutoModelForCausalLM.from_pretrained({base}, dtype={json.dumps(plan.protocol.dtype)})",
            f"model = PeftModel.from_pretrained(base, {adapter})",
        ]
    )
