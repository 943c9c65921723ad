"""The importer of a model's BFCL result folder, and of the score folder that goes with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchlake.console import note, warn
from benchlake.errors import BenchlakeError, first_few
from benchlake.hashing import sha256_json
from benchlake.ingest.bfcl import suites
from benchlake.ingest.bfcl.files import BfclFile, by_category, recognise
from benchlake.ingest.bfcl.multi_turn import multi_turn_suite
from benchlake.ingest.bfcl.outputs import read_outputs
from benchlake.ingest.importer import ImportedRun, Importer, ImportOptions
from benchlake.scoring.bfcl import TASK
from benchlake.scoring.bfcl.categories import MULTI_TURN, SINGLE_TURN
from benchlake.scoring.bfcl.decoding import decode
from benchlake.scoring.formats.call import MalformedCall
from benchlake.scoring.registry import is_imported
from benchlake.scoring.verdict import Options, Output
from benchlake.suites.case import Suite
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.suites import find_suite, latest_suites, load_suite


class Folder(NamedTuple):
    path: Path
    version: str


class Results(NamedTuple):
    folder: Folder
    files: Mapping[str, BfclFile]
    scores: Mapping[str, BfclFile]

    def outputs(self, categories: Sequence[str]) -> list[Output]:
        return [out for name in categories for out in read_outputs(self.files[name], self.scores.get(name))]


def detect(path: Path) -> bool:
    file = recognise(path)
    return file is not None and file.kind in ("result", "score")


def read(context: Context, paths: Sequence[Path], options: ImportOptions) -> Iterator[ImportedRun]:
    for results in _results(paths):
        single = [name for name in results.files if name in SINGLE_TURN]
        multi = [name for name in results.files if name in MULTI_TURN and name in results.scores]
        left_out = results.files.keys() - {*single, *multi}
        if left_out:
            reason = (
                f"benchlake rescores the single-turn categories, and takes multi-turn verdicts from a score "
                f"folder given with the results. That leaves out {first_few(sorted(left_out))}."
            )
            if not single and not multi:
                raise BenchlakeError(f"{results.folder.path} has nothing to import: {reason}")
            warn(reason)
        if single:
            yield _single_turn(context, results, results.outputs(single), options)
        if scored := [output for output in results.outputs(multi) if output.reported_score is not None]:
            suite = multi_turn_suite(results.folder.version)
            run = _run(results.folder, suite, scored, {}, options)
            name = f"{run.spec.name}.multi-turn"
            yield replace(run, spec=replace(run.spec, name=name), variant="multi-turn" if single else None)


def _results(paths: Sequence[Path]) -> Iterator[Results]:
    """Group the files by model, and give each result folder the score folder of the same name."""
    found: dict[str, dict[Folder, list[BfclFile]]] = {"result": defaultdict(list), "score": defaultdict(list)}
    for path in paths:
        file = recognise(path)
        if file is None or file.kind not in found:
            raise BenchlakeError(f"{path} is not named like BFCL_v4_parallel_result.json. Restore its name.")
        found[file.kind][Folder(file.model_folder, file.version)].append(file)
    results, scores = found["result"], found["score"]
    paired: dict[Folder, list[BfclFile]] = defaultdict(list)
    for folder, files in scores.items():
        owners = [other for other in results if other.version == folder.version]
        if len(results) > 1 or len(scores) > 1:
            owners = [other for other in owners if other.path.name == folder.path.name]
        if len(owners) != 1:
            raise BenchlakeError(
                f"{folder.path} holds BFCL scores, which list only the failed cases. "
                "Give it together with the one result folder that it scores."
            )
        paired[owners[0]] += files
    for folder, files in results.items():
        yield Results(folder, by_category(files), by_category(paired[folder]))


def _single_turn(
    context: Context, results: Results, outputs: list[Output], options: ImportOptions
) -> ImportedRun:
    suite, is_stored = _suite_for(context, results.folder, options)
    # The makers set reasoning aside before they store a result, so whatever is left was scored.
    settled = dict(TASK.detect_options(outputs, {"reasoning": "kept", **options.scorer_options}))
    if "function_names" not in options.scorer_options:
        settled["function_names"] = _function_names(suite, outputs, settled["call_format"])
    run = _run(results.folder, suite, outputs, settled, options)
    note(
        f"{results.folder.path.name}: BFCL {results.folder.version}, calls in the {settled['call_format']} "
        f"format, function names {settled['function_names']}."
    )
    caveats = _disagreements(suite, outputs, settled)
    return replace(run, suite=suite.name if is_stored else suite, spec=replace(run.spec, caveats=caveats))


def _suite_for(context: Context, folder: Folder, options: ImportOptions) -> tuple[Suite, bool]:
    """The suite that the results answer, and whether the lake has it already."""
    stored = [find_suite(context, options.suite)] if options.suite else latest_suites(context)
    fitting = [
        s for s in stored if (s.facts.scorer, s.facts.details.get("version")) == ("bfcl", folder.version)
    ]
    if len({suite.sha256 for suite in fitting}) > 1:
        names = first_few([suite.name for suite in fitting])
        raise BenchlakeError(f"The suites {names} all hold BFCL {folder.version}. Choose one with --suite.")
    if fitting:
        return load_suite(context, fitting[0]), True
    name = "bfcl" if folder.version == "v4" else f"bfcl-{folder.version}"
    if not options.suite:
        checkout = folder.path.parent.parent
        if suites.versions_in(checkout) == {folder.version}:
            return suites.read_suite(name, checkout), False
        if folder.version == "v4":
            return suites.load(name, suites.BUILT_IN, None)[0], False
    lack = (
        f"{options.suite!r} is not a suite of that version" if options.suite else "no suite has its questions"
    )
    raise BenchlakeError(
        f"{folder.path} holds BFCL {folder.version} results, and {lack}. Ids, answers and rules differ by "
        f"version: add a folder of {folder.version} data with `benchlake suite add {name} FOLDER`."
    )


def _function_names(suite: Suite, outputs: Sequence[Output], call_format: str) -> str:
    """Whether the dots in names were sent as underscores. Only the replies say, so the majority decides."""
    offered = {case.id: [tool["function"]["name"] for tool in case.tools] for case in suite.cases}
    votes: Counter[str] = Counter()
    for output in outputs:
        dotted = [name for name in offered.get(output.case_id, ()) if "." in name]
        try:
            called = {call.name for call in decode(output, call_format)} if dotted else set()
        except MalformedCall:
            continue
        votes["dotted"] += any(name in called for name in dotted)
        votes["underscored"] += any(name.replace(".", "_") in called for name in dotted)
        if abs(votes["dotted"] - votes["underscored"]) > 100:
            break
    return "underscored" if votes["underscored"] > votes["dotted"] else "dotted"


def _run(
    folder: Folder, suite: Suite, outputs: list[Output], settled: Options, options: ImportOptions
) -> ImportedRun:
    category = {case.id: case.scenario for case in suite.cases}
    answered = {output.case_id for output in outputs}
    if unknown := sorted(answered - category.keys()):
        raise BenchlakeError(
            f"{folder.path} has results for ids that {suite.name!r} lacks: {first_few(unknown)}. "
            "Add the data that this run was made on as a suite, and name it with --suite."
        )
    if not answered:
        raise BenchlakeError(f"The result files in {folder.path} are empty. Give a folder with results.")
    begun = {category[case_id] for case_id in answered}
    declared = [case_id for case_id, name in category.items() if name in begun]
    selection = f"{len(begun)} of {len(set(category.values()))} categories"
    if len(answered) < len(declared) and not options.missing_as_wrong:
        warn(
            f"{folder.path.name} has {len(answered):,} of the {len(declared):,} cases in its categories, "
            "so it is marked as a partial run. With --missing-as-wrong the others count as wrong."
        )
        declared, selection = sorted(answered), f"partial run: {len(answered):,} of {len(category):,} cases"
    content = {out.case_id: (out.text, out.tool_calls, out.latency_ms) for out in outputs}
    verdicts = (
        {out.case_id: out.reported_score for out in outputs} if is_imported(suite.facts.scorer) else None
    )
    spec = RunSpec(
        name=folder.path.name,
        provenance=Provenance("bfcl", model=folder.path.name),
        selection=selection if len(declared) < len(category) else None,
        scorer_options=settled,
        identity=sha256_json([folder.path.name, content, verdicts, len(declared), dict(settled)]),
    )
    return ImportedRun(folder.path, suite, spec, outputs, declared)


def _disagreements(suite: Suite, outputs: Sequence[Output], options: Options) -> list[str]:
    """Hold benchlake's verdicts against the score files', and give the caveat that the run then carries."""
    cases = {case.id: case for case in suite.cases}
    scored = [output for output in outputs if output.reported_score is not None]
    differing = [
        out.case_id
        for out in scored
        if TASK.score(cases[out.case_id], out, options).score != out.reported_score
    ]
    if differing:
        warn(
            f"benchlake and the score files disagree on {len(differing):,} of {len(scored):,} verdicts: "
            f"{first_few(differing, 10)}. benchlake's are kept; the bfcl_disagreements view lists them. "
            "Check the call format, and that the suite holds the data that the run was scored on."
        )
        return [f"differs from its score files on {len(differing):,} of {len(scored):,} cases"]
    if scored:
        note(f"All {len(scored):,} verdicts agree with the score files.")
    return []


IMPORTER = Importer(detect, read)
