// The selected cases as a JSON Lines file that `benchlake suite add` reads.

import { saveFile } from "../dom.js";

/** Fields that are JSON text already go in as they are: parsing would round a long number. */
function line(row, labels) {
  const text = (value) => (value === null ? null : JSON.stringify(value));
  const fields = new Map([
    ["id", text(row.case_id)],
    ["messages", row.messages],
    ["target", row.target],
    ["choices", row.choices ?? text(labels)],
    ["tools", row.tools],
    ["family", text(row.family)],
    // A scenario that only repeats the gold would be left behind when the gold is corrected.
    ["scenario", text(row.scenario) === row.target ? null : text(row.scenario)],
  ]);
  for (const { name, value } of row.tags ?? []) fields.set(name, fields.get(name) ?? text(value));
  const pairs = [...fields].filter(([, value]) => value !== null).map(([name, value]) => `${text(name)}:${value}`);
  return `{${pairs.join(",")}}\n`;
}

export async function saveCases(suite, positions) {
  const lines = [];
  for (const position of positions) lines.push(line(await suite.row(position), suite.labels));
  saveFile("cases.jsonl", lines, "application/x-ndjson");
}
