// Starts DuckDB-WASM over the published database. Nothing here is fetched until a query is run.

import { assetUrl, download } from "../download.js";
import { rowsOf } from "./values.js";

export const MAX_ROWS = 1_000_000;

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

function runScript(src) {
  return new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}

/** Downloads the engine and the database. `files` gives each its `url` and any options of `fetch`. */
export async function loadFiles(files, onBytes) {
  const roles = ["arrow", "client", "worker", "wasm", "database"];
  const [arrow, client, worker, wasm, database] = await Promise.all(
    roles.map((role) => download(assetUrl(files[role].url), { ...files[role], onBytes })),
  );
  await runScript(blobUrl(arrow));
  // The client names Arrow by its npm name. Rewriting that needs no import map, which a theme could preempt.
  const shim = JSON.stringify(new URL("arrow.js", import.meta.url).href);
  const duckdb = await import(blobUrl(new TextDecoder().decode(client).replaceAll('"apache-arrow"', shim)));
  return { duckdb, worker: blobUrl(worker), wasm: blobUrl(wasm, "application/wasm"), database };
}

export class Engine {
  #connection;
  #stopped;
  #stop;

  constructor(loaded) {
    const worker = new Worker(loaded.worker);
    this.#stopped = new Promise((_, reject) => {
      this.#stop = () => {
        worker.terminate();
        reject(new Error("Stopped."));
      };
    });
    this.#stopped.catch(() => {});
    this.#connection = this.#connect(loaded, worker);
  }

  /** Resolves to `{columns, rows, isCut}`. */
  query(sql) {
    return Promise.race([this.#collect(sql), this.#stopped]);
  }

  /** Ends the worker, which is the one sure way to stop a query. This engine is then of no further use. */
  stop() {
    this.#stop();
  }

  async #connect({ duckdb, wasm, database }, worker) {
    const engine = new duckdb.AsyncDuckDB(new duckdb.VoidLogger(), worker);
    await engine.instantiate(wasm);
    await engine.open({ query: { castDecimalToDouble: true } });
    // The worker takes the buffer away, so it gets a copy and a later engine can start from the same bytes.
    await engine.registerFileBuffer("benchlake.duckdb", new Uint8Array(database.slice(0)));
    const connection = await engine.connect();
    for (const statement of SETUP) await connection.query(statement);
    return connection;
  }

  async #collect(sql) {
    const reader = await (await this.#connection).send(sql);
    await reader.open();
    const columns = reader.schema.fields.map((field) => field.name);
    const rows = [];
    for await (const batch of reader) {
      for (const row of rowsOf(batch)) rows.push(row);
      if (rows.length > MAX_ROWS) return { columns, rows: rows.slice(0, MAX_ROWS), isCut: true };
    }
    return { columns, rows, isCut: false };
  }
}
