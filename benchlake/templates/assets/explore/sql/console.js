// The SQL page: an editor, its examples and schema, and the engine behind them.

import { copyLink, count, partsOf, plural } from "../dom.js";
import { parameters, setParameters } from "../url.js";
import { Engine, loadFiles } from "./engine.js";
import { MAX_ROWS } from "./query.js";
import { saveCsv, showResult } from "./results.js";

export function startSql(root) {
  const parts = partsOf(root);
  let loading;
  let engine;
  let result;
  /** The address's query when this script last read or set it. */
  let opened = null;
  /** The query in progress, or null. One that was replaced must not touch the page. */
  let current = null;

  function onBytes(bytes) {
    if (!current) return;
    current.bytes += bytes;
    parts.status.textContent = `${current.stage}: ${(current.bytes / 1e6).toFixed(1)} MB loaded`;
  }

  function setCurrent(query) {
    current = query;
    root.ariaBusy = parts.run.ariaDisabled = String(Boolean(query));
    parts.stop.hidden = true;
    parts.csv.disabled = !result;
  }

  /** Ends any running query, and takes the last one's result off the page. */
  function clear() {
    if (current) engine?.stop();
    result = null;
    parts.error.hidden = parts.result.hidden = parts.pager.hidden = true;
    parts.status.textContent = "";
    setCurrent(null);
  }

  async function execute(query) {
    loading ??= loadFiles(JSON.parse(root.dataset.sql), onBytes);
    loading.catch(() => (loading = null));
    const loaded = await loading;
    if (query !== current) return null;
    Object.assign(query, { stage: "Running", bytes: 0 });
    parts.stop.hidden = false;
    parts.status.textContent = "Running…";
    if (!engine || engine.isStopped) await (engine = new Engine(loaded, onBytes)).query("select 1");
    const started = performance.now();
    return { ...(await engine.query(query.sql)), milliseconds: Math.round(performance.now() - started) };
  }

  async function run() {
    const sql = parts.editor.value.trim();
    if (!sql || sql === current?.sql) return;
    setParameters({ query: sql }, { isStep: parameters().get("query")?.trim() !== sql });
    opened = sql;
    const query = { sql, stage: "Starting DuckDB", bytes: 0 };
    clear();
    setCurrent(query);
    const outcome = await execute(query).catch((error) => error);
    if (query !== current) return;
    if (outcome instanceof Error) {
      parts.status.textContent = "";
      parts.error.textContent = outcome.message;
      parts.error.hidden = false;
    } else {
      result = outcome;
      const rows = result.isCut ? `The first ${count(MAX_ROWS)} rows` : plural(result.rows.length, "row");
      parts.status.textContent = `${rows} in ${count(result.milliseconds)} ms`;
      showResult(parts, result);
    }
    setCurrent(null);
  }

  function edit(sql) {
    parts.editor.value = sql;
    parts.editor.rows = Math.min(18, Math.max(6, sql.split("\n").length + 1));
  }

  function insert(text) {
    parts.editor.setRangeText(text, parts.editor.selectionStart, parts.editor.selectionEnd, "end");
    parts.editor.focus();
  }

  function filterSchema() {
    const word = parts.find.value.trim().toLowerCase();
    for (const view of root.querySelectorAll("[data-view]")) {
      view.hidden = !view.textContent.toLowerCase().includes(word);
    }
  }

  function openFromUrl() {
    opened = parameters().get("query");
    clear();
    edit(opened || parts.editor.defaultValue);
    if (opened) run();
  }

  parts.run.onclick = run;
  parts.stop.onclick = () => engine.stop();
  parts.csv.onclick = () => saveCsv(result);
  parts.find.oninput = filterSchema;
  parts.share.onclick = () => {
    opened = parts.editor.value.trim();
    setParameters({ query: opened });
    copyLink(parts.share);
  };
  parts.editor.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  };
  root.addEventListener("click", ({ target }) => {
    const { query, column } = target.closest("button")?.dataset ?? {};
    if (column) insert(column);
    if (query) {
      edit(query);
      run();
      parts.editor.scrollIntoView({ block: "nearest" });
    }
  });
  // A link to a heading also fires this event, and must leave the query alone.
  addEventListener("popstate", () => parameters().get("query") !== opened && openFromUrl());
  root.hidden = false;
  if (parameters().get("query")) openFromUrl();
}
