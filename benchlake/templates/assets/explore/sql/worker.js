// DuckDB's worker, made to fetch each piece of the database when a query first reads it.
// Whole files work on any static host, where range requests do not.

const pieces = new Map();

/** A piece's bytes. The page hears of its size, or of its failure, on which it ends this worker. */
function piece(database, number, port) {
  if (pieces.has(number)) return pieces.get(number);
  const url = new URL(database.pieces[number], database.url).href;
  // DuckDB cannot wait for a promise, and a worker may block.
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.responseType = "arraybuffer";
  try {
    request.send();
    const bytes = Math.min(database.piece_bytes, database.bytes - number * database.piece_bytes);
    if (request.status !== 200 || request.response.byteLength !== bytes) throw new Error(`${url} failed.`);
    port.postMessage({ bytes });
  } catch (error) {
    port.postMessage({ url, status: request.status });
    throw error;
  }
  return pieces.set(number, new Uint8Array(request.response)).get(number);
}

function start({ data: { script, database }, ports: [port] }) {
  function readFile(module, _file, buffer, length, position) {
    const end = Math.min(position + length, database.bytes);
    for (let at = position; at < end; ) {
      const offset = at % database.piece_bytes;
      const part = piece(database, Math.floor(at / database.piece_bytes), port).subarray(offset, offset + end - at);
      module.HEAPU8.set(part, buffer + at - position);
      at += part.length;
    }
    return end - position;
  }

  addEventListener("message", ({ data }) => {
    if (data.type === "REGISTER_FILE_HANDLE") globalThis.DUCKDB_RUNTIME.readFile = readFile;
  });
  // DuckDB's script replaces `onmessage`, and so takes every later message.
  importScripts(script);
}

onmessage = start;
