// The suite and the one or two runs that a view names.

import { plural } from "../dom.js";
import { openStore } from "./store.js";

/** Finds an entry by its id, or by its name in a link that someone wrote by hand. */
function find(entries, key, kind) {
  if (key === null) return null;
  const entry = entries.find(({ id }) => id === key) ?? entries.find(({ name }) => name === key);
  if (!entry) throw new Error(`This site has no cases for the ${kind} “${key}”. It may be sealed or removed.`);
  return entry;
}

function notesOn({ baseline, run }) {
  const notes = [baseline, run].filter((store) => store?.marks).map((store) => `${store.name}: ${store.marks}`);
  if (!baseline) return notes;
  const unpaired = run.scores.filter((score, at) => (score === null) !== (baseline.scores[at] === null)).length;
  if (unpaired) notes.push(`Left out: ${plural(unpaired, "case")} that only one of the two runs covers.`);
  if (baseline.scorer !== run.scorer) notes.push("The runs were scored by different scorers, or versions of one.");
  return notes;
}

export async function chooseSources(catalogue, view) {
  const run = find(catalogue.runs, view.run, "run") ?? (view.suite === null ? catalogue.runs[0] : null);
  const suite = find(catalogue.suites, run?.suite_id ?? view.suite, "suite") ?? catalogue.suites[0];
  const baseline = run && find(catalogue.runs, view.baseline, "run");
  if (baseline && baseline.suite_id !== suite.id) {
    throw new Error(`“${baseline.name}” and “${run.name}” are runs of different suites, so they cannot be paired here.`);
  }
  const stores = await Promise.all([suite, baseline, run].map((entry) => entry && openStore(entry)));
  const sources = { suite: stores[0], baseline: stores[1], run: stores[2] };
  return { ...sources, notes: notesOn(sources) };
}
