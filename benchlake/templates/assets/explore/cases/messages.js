// Requests and agent episodes, as transcripts of OpenAI-style messages.

import { button, count, el, fill, plural } from "../dom.js";
import { jsonLines } from "./json.js";

const LONG_MESSAGE = 600;
const LONGEST_SHOWN = 20_000;

/** The value of JSON text, or undefined. */
export function parsed(text) {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

export function textOf(content) {
  if (content == null) return "";
  if (Array.isArray(content)) return content.map((part) => textOf(part?.text ?? part)).join("\n");
  return typeof content === "string" ? content : JSON.stringify(content);
}

/** Preformatted text. A very long one is cut until asked for, since laying it out would stall the page. */
export function block(text, className = "ex-text") {
  const box = el("div", { class: className }, text.slice(0, LONGEST_SHOWN));
  if (text.length > LONGEST_SHOWN) {
    box.append("… ", button(`Show all ${count(text.length)} characters`, () => fill(box, text), { class: "ex-link" }));
  }
  return box;
}

/** Lines of JSON, indented by padding so that a line that wraps stays under its key. */
export function linesBlock(lines, kind) {
  const line = ({ depth, text, isMarked }) => {
    const element = el("div", { class: "ex-line" }, isMarked ? el("mark", { class: kind }, text) : text);
    element.style.setProperty("--depth", depth);
    return element;
  };
  return el("div", { class: "ex-code" }, lines.map(line));
}

/** Monospaced text, laid out if it is JSON. */
export function code(text) {
  const lines = text.length <= LONGEST_SHOWN && jsonLines(text);
  return lines ? linesBlock(lines) : block(text, "ex-code");
}

/** A closed section whose content is made when it is first opened. */
export function folded(summary, content) {
  const details = el("details", { class: "ex-fold" }, el("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(el("div", {}, content())), { once: true });
  return details;
}

function toolCall(call) {
  const { name, arguments: given } = call?.function ?? call ?? {};
  return el("div", { class: "ex-call" }, el("b", {}, `→ ${textOf(name)}`), code(textOf(given)));
}

function turn(message, toolName) {
  const role = textOf(message?.role) || "message";
  const text = textOf(message?.content);
  const isResult = role === "tool";
  const name = isResult && (message.name ?? toolName);
  const body = () => (isResult ? code(text) : block(text));
  const isFolded = text.length > LONG_MESSAGE && (isResult || role === "system");
  return el(
    "li",
    { class: "ex-turn", "data-role": role },
    el("span", { class: "ex-role" }, role, name ? ` · ${textOf(name)}` : null),
    text && (isFolded ? folded(`${text.slice(0, 90)}…`, body) : body()),
    Array.isArray(message?.tool_calls) && message.tool_calls.map(toolCall),
  );
}

/** For each message, the tool that it answers. Ids repeat, so that is the latest turn's first unanswered call of its id. */
export function answeredTools(messages) {
  const turns = [];
  return messages.map((message) => {
    if (Array.isArray(message?.tool_calls)) turns.push([...message.tool_calls]);
    if (message?.role !== "tool") return null;
    const isAnswered = (call) => (call?.id || null) === (message.tool_call_id || null);
    const calls = turns.findLast((waiting) => waiting.some(isAnswered));
    const call = calls?.splice(calls.findIndex(isAnswered), 1)[0];
    return (call?.function ?? call)?.name ?? null;
  });
}

export function transcript(text) {
  const messages = parsed(text);
  if (!Array.isArray(messages)) return block(text);
  const tools = answeredTools(messages);
  return el("ol", { class: "ex-transcript" }, messages.map((message, at) => turn(message, tools[at])));
}

/** A question's options, lettered as the model saw them. */
export function choiceList(text) {
  const lines = parsed(text)?.map((choice, at) => `${String.fromCharCode(65 + at)}. ${choice}`);
  return lines && block(lines.join("\n"), "ex-text ex-choices");
}

export function toolList(text) {
  const tools = parsed(text);
  if (!Array.isArray(tools) || !tools.length) return null;
  const one = (tool) => folded(textOf((tool?.function ?? tool)?.name), () => code(textOf(tool)));
  return folded(`${plural(tools.length, "tool")} offered`, () => tools.map(one));
}
