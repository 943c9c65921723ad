// Starts DuckDB-WASM over the published database. Nothing here is fetched until a query is run.

import { assetUrl, download, downloadError, downloadJson } from "../download.js";
import { runScript } from "./query.js";

// A shared link can hold any query, so the engine may read this one file and reach nothing else.
const SETUP = [
  "set autoinstall_known_extensions = false",
  "set autoload_known_extensions = false",
  "attach 'benchlake.duckdb' as benchlake (read_only)",
  "use benchlake",
  "set enable_external_access = false",
  "set lock_configuration = true",
];

const blobUrl = (content, type = "text/javascript") => URL.createObjectURL(new Blob([content], { type }));

function addScript(src) {
  return new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}

/** Downloads the engine. `files` gives each file its `url` and any options of `fetch`. */
export async function loadFiles(files, onBytes) {
  const [arrow, client, worker, wasm] = await Promise.all(
    ["arrow", "client", "worker", "wasm"].map((role) => download(assetUrl(files[role].url), { ...files[role], onBytes })),
  );
  await addScript(blobUrl(arrow));
  // The client names Arrow by its npm name. Rewriting that needs no import map, which a theme could preempt.
  const shim = JSON.stringify(new URL("arrow.js", import.meta.url).href);
  const duckdb = await import(blobUrl(new TextDecoder().decode(client).replaceAll('"apache-arrow"', shim)));
  const indexUrl = assetUrl(files.database.url);
  return { duckdb, script: blobUrl(worker), wasm: blobUrl(wasm, "application/wasm"), indexUrl };
}

export class Engine {
  isStopped = false;
  #worker = new Worker(new URL("worker.js", import.meta.url));
  #connection;
  #reject;
  #stopped = new Promise((_, reject) => (this.#reject = reject));

  /** `onBytes` hears of each piece of the database that is fetched. */
  constructor(loaded, onBytes) {
    this.#stopped.catch(() => {});
    // An error with no message means that the worker's script did not load.
    this.#worker.onerror = ({ message }) => {
      this.stop(message ? new Error(message) : downloadError(new URL("worker.js", import.meta.url)));
    };
    this.#connection = this.#connect(loaded, onBytes);
    this.#connection.catch((error) => this.stop(error));
  }

  /** Resolves to `{columns, isNumber, rows, isCut}`. */
  query(sql) {
    return Promise.race([this.#stopped, this.#connection.then((connection) => runScript(connection, sql))]);
  }

  /** Ends the worker, which is the one sure way to stop a query. This engine is then of no further use. */
  stop(reason = new Error("Stopped.")) {
    this.isStopped = true;
    this.#worker.terminate();
    this.#reject(reason);
  }

  async #connect({ duckdb, script, wasm, indexUrl }, onBytes) {
    const database = { ...(await downloadJson(indexUrl, { cache: "no-cache" })), url: indexUrl };
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => (data.url ? this.stop(downloadError(data.url, data.status)) : onBytes?.(data.bytes));
    this.#worker.postMessage({ script, database }, [port2]);
    const engine = new duckdb.AsyncDuckDB(new duckdb.VoidLogger(), this.#worker);
    await engine.instantiate(wasm);
    await engine.open({});
    const { BROWSER_FILEREADER } = duckdb.DuckDBDataProtocol;
    await engine.registerFileHandle("benchlake.duckdb", { size: database.bytes }, BROWSER_FILEREADER, true);
    const connection = await engine.connect();
    for (const statement of SETUP) await connection.query(statement);
    return connection;
  }
}
