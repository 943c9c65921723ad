"""`general-regression`: small tasks that have nothing to do with any patch, and that a small model can do."""

from benchlake.errors import BenchlakeError
from benchlake.suites.builtin.wording import generated_facts, read_wording
from benchlake.suites.case import Case, Suite


def load(name: str, source: str, seed: str | None) -> list[Suite]:
    if seed:
        raise BenchlakeError("general-regression is a fixed list with no held-out split. Leave out --seed.")
    cases = []
    for family, task in read_wording("general_regression").items():
        # Worked turns show the answer's form, without which a small model fails exact match on form alone.
        opening = [{"role": "system", "content": task["system"]}]
        for question, answer in task["examples"]:
            opening += [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
        cases += [
            Case(
                id=f"{family}-{number:02}",
                messages=[*opening, {"role": "user", "content": question}],
                target=answer,
                family=family,
                scenario=family,
            )
            for number, (question, answer) in enumerate(task["cases"], 1)
        ]
    return [Suite(name, cases, generated_facts("general-regression", "exact", None))]
