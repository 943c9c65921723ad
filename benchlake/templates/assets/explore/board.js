// The reader's own limits and weights on a leaderboard. They add two columns and reorder the rows of each
// group; the published ranks and figures are never touched.

import { button, el, plural } from "./dom.js";
import { parameters, setParameters } from "./url.js";

const LIMITS = [
  { name: "min-tok-s", label: "Least speed (tok/s)", fact: "tokS", allows: (fact, limit) => fact >= limit },
  { name: "max-mib", label: "Most memory (MiB)", fact: "memoryMib", allows: (fact, limit) => fact <= limit },
  {
    name: "max-billions",
    label: "Most parameters (billions)",
    fact: "parameters",
    allows: (fact, limit) => fact / 1e9 <= limit,
  },
];
const TERMS = [
  { name: "speed-weight", label: "Speed", fact: "speedTerm" },
  { name: "memory-weight", label: "Low memory", fact: "costTerm" },
];

const factOf = (row, fact) => (row.dataset[fact] ? Number(row.dataset[fact]) : null);
const accuracyParts = (row) => Object.entries(JSON.parse(row.dataset.parts ?? "{}"));
const partParameter = (part) => `weight.${part}`;

/** A number that the reader has set, or null. */
function setting(name) {
  const text = parameters().get(name);
  return text && Number.isFinite(Number(text)) && Number(text) >= 0 ? Number(text) : null;
}

/** A row with no measurement cannot show that it is within a limit. */
function isWithinLimits(row) {
  return LIMITS.every(({ name, fact, allows }) => {
    return setting(name) === null || (factOf(row, fact) !== null && allows(factOf(row, fact), setting(name)));
  });
}

/** The weighted mean of the accuracy parts, times each term raised to its weight. Missing stays missing. */
function ownScore(row, terms) {
  if (row.hasAttribute("data-unranked")) return null;
  const published = new Map(Object.entries(JSON.parse(row.dataset.partWeights ?? "{}")));
  let sum = 0;
  let weights = 0;
  for (const [part, fraction] of accuracyParts(row)) {
    const weight = (setting(partParameter(part)) ?? 1) * (published.get(part) ?? 1);
    sum += weight * fraction;
    weights += weight;
  }
  if (!weights) return null;
  let score = sum / weights;
  for (const { name, fact } of terms) {
    const weight = setting(name) ?? 1;
    if (weight && factOf(row, fact) === null) return null;
    score *= factOf(row, fact) ** weight;
  }
  // Rounded, so that float noise cannot split a tie.
  return Number(score.toPrecision(12));
}

function rerank(table, isOwn) {
  for (const cell of table.table.querySelectorAll(".ex-own")) cell.remove();
  table.view = table.rows;
  if (isOwn) {
    const terms = TERMS.filter(({ fact }) => table.rows.some((row) => factOf(row, fact) !== null));
    const scores = new Map(table.rows.filter(isWithinLimits).map((row) => [row, ownScore(row, terms)]));
    table.view = [...scores.keys()].sort((a, b) => (scores.get(b) ?? -1) - (scores.get(a) ?? -1));
    const heads = ["Your rank", "Your score"].map((text) => el("th", { class: "ex-own", scope: "col" }, text));
    table.table.tHead.rows[0].prepend(...heads);
    for (const row of table.rows) {
      const score = scores.get(row) ?? null;
      const rank = 1 + [...scores.values()].filter((other) => other > score).length;
      const texts = score === null ? ["–", "–"] : [String(rank), score.toFixed(4)];
      row.prepend(...texts.map((text) => el("td", { class: "ex-own" }, text)));
    }
  }
  table.draw();
}

function limitControl({ name, label }) {
  const input = el("input", { type: "number", name, min: 0, step: "any", placeholder: "no limit" });
  input.value = setting(name) ?? "";
  return el("label", {}, label, input);
}

function weightControl({ name, label }) {
  const input = el("input", { type: "range", name, min: 0, max: 3, step: 0.25, value: setting(name) ?? 1 });
  return el("label", {}, el("span", {}, label, " ", el("b", { "aria-hidden": "true" })), input);
}

export function startBoard(tables) {
  const rows = tables.flatMap((table) => table.rows);
  const isMeasured = ({ fact }) => rows.some((row) => factOf(row, fact) !== null);
  const parts = [...new Set(rows.flatMap((row) => accuracyParts(row).map(([part]) => part)))];
  const weights = [
    ...(parts.length > 1 ? parts.map((part) => ({ name: partParameter(part), label: part })) : []),
    ...TERMS.filter(isMeasured),
  ];
  const limits = LIMITS.filter(isMeasured);
  if (!limits.length && !weights.length) return;

  const group = (legend, controls) => controls.length > 0 && el("fieldset", {}, el("legend", {}, legend), controls);
  const panel = el(
    "details",
    { class: "ex ex-board" },
    el("summary", {}, "Rank by your own limits and weights"),
    group("Limits", limits.map(limitControl)),
    group("Weights (1 is as published, 0 ignores)", weights.map(weightControl)),
  );
  const inputs = [...panel.querySelectorAll("input")];
  const neutral = (input) => (input.type === "range" ? "1" : "");
  const message = el("span", { role: "status" });
  const reset = () => {
    for (const input of inputs) input.value = neutral(input);
    update();
    panel.querySelector("summary").focus();
  };
  const banner = el("p", { class: "ex ex-own-banner" }, message, button("Show the published order", reset));

  function update() {
    const changed = (input) => (input.value === neutral(input) || !input.validity.valid ? null : input.value);
    setParameters(Object.fromEntries(inputs.map((input) => [input.name, changed(input)])));
    const isOwn = inputs.some((input) => changed(input) !== null);
    for (const shown of panel.querySelectorAll("b")) shown.textContent = shown.closest("label").control.value;
    for (const table of tables) rerank(table, isOwn);
    const outside = rows.filter((row) => !isWithinLimits(row)).length;
    banner.hidden = !isOwn;
    message.textContent =
      "Your own view, not the published ranking." +
      (outside ? ` ${plural(outside, "row")} hidden: outside your limits, or not measured.` : "");
  }

  panel.addEventListener("input", update);
  (tables[0].tools ?? tables[0].frame).before(panel, banner);
  update();
  panel.open = !banner.hidden;
}
