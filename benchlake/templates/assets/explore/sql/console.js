// The SQL page: an editor, its examples and schema, and the engine behind them.

import { copyLink, count, partsOf, plural } from "../dom.js";
import { parameters, setParameters } from "../url.js";
import { Engine, MAX_ROWS, loadFiles } from "./engine.js";
import { saveCsv, showResult } from "./results.js";

export function startSql(root) {
  const parts = partsOf(root);
  let loaded;
  let engine;
  let result;

  async function load() {
    let bytes = 0;
    const onBytes = (size) => {
      bytes += size;
      if (root.ariaBusy === "true") parts.status.textContent = `Loading DuckDB: ${(bytes / 1e6).toFixed(1)} MB`;
    };
    try {
      return await loadFiles(JSON.parse(root.dataset.sql), onBytes);
    } catch (error) {
      const { message } = error;
      throw new Error(`The engine or the database could not be loaded. Reload the page and try again. ${message}`);
    }
  }

  function setBusy(isBusy) {
    root.ariaBusy = String(isBusy);
    parts.run.ariaDisabled = String(isBusy);
    parts.stop.hidden = true;
    parts.csv.disabled = !result;
  }

  function stop() {
    engine?.stop();
    engine = null;
  }

  async function run() {
    const sql = parts.editor.value.trim();
    if (!sql || root.ariaBusy === "true") return;
    setParameters({ query: sql }, { isStep: parameters().get("query")?.trim() !== sql });
    result = null;
    parts.error.hidden = parts.result.hidden = parts.pager.hidden = true;
    setBusy(true);
    try {
      loaded ??= await load();
      parts.stop.hidden = false;
      parts.status.textContent = "Running…";
      if (!engine) await (engine = new Engine(loaded)).query("select 1");
      const started = performance.now();
      result = await engine.query(sql);
      const rows = result.isCut ? `The first ${count(MAX_ROWS)} rows` : plural(result.rows.length, "row");
      parts.status.textContent = `${rows} in ${count(Math.round(performance.now() - started))} ms`;
      showResult(parts, result);
    } catch (error) {
      parts.status.textContent = "";
      parts.error.textContent = error.message;
      parts.error.hidden = false;
    }
    setBusy(false);
  }

  function open(sql) {
    parts.editor.value = sql;
    parts.editor.rows = Math.min(18, Math.max(6, sql.split("\n").length + 1));
    run();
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
    if (parameters().get("query")) open(parameters().get("query"));
  }

  parts.run.onclick = run;
  parts.stop.onclick = stop;
  parts.csv.onclick = () => saveCsv(result);
  parts.find.oninput = filterSchema;
  parts.share.onclick = () => {
    setParameters({ query: parts.editor.value.trim() });
    copyLink(parts.share);
  };
  parts.editor.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  };
  root.addEventListener("click", ({ target }) => {
    const { query, column } = target.closest("button")?.dataset ?? {};
    if (column) insert(column);
    if (query) {
      open(query);
      parts.editor.scrollIntoView({ block: "nearest" });
    }
  });
  addEventListener("popstate", openFromUrl);
  root.hidden = false;
  openFromUrl();
}
