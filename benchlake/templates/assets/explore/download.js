// Fetches the site's data. Large files are stored gzipped, so that they are small on any static host.

/** The address of a file that the build put under `assets/`, wherever the site is mounted. */
export const assetUrl = (path) => new URL(path, new URL("../", import.meta.url)).href;

/** Why a file did not arrive, and what to do. Without a `status`, the host gave no whole answer. */
export function downloadError(url, status) {
  const { host, pathname } = new URL(url);
  if (!status) return new Error(`${host} could not be reached for ${pathname}. Check your connection and try again.`);
  const remedy = status === 404 ? "The site may have been rebuilt: reload the page." : "Try again.";
  return new Error(`${pathname} could not be loaded (HTTP ${status}). ${remedy}`);
}

/** A file's bytes, unzipped unless the host has done so. `onBytes` hears of each piece. */
export async function download(url, { onBytes, ...options } = {}) {
  const unreachable = () => Promise.reject(downloadError(url));
  const response = await fetch(url, options).catch(unreachable);
  if (!response.ok) throw downloadError(url, response.status);
  const counter = new TransformStream({
    transform(piece, controller) {
      onBytes(piece.byteLength);
      controller.enqueue(piece);
    },
  });
  const counted = onBytes ? new Response(response.body.pipeThrough(counter)) : response;
  const body = await counted.arrayBuffer().catch(unreachable);
  const [first, second] = new Uint8Array(body);
  if (first !== 0x1f || second !== 0x8b) return body;
  return gunzip(body);
}

/** Reads the stream's parts directly, which is quicker than gathering them through a Response. */
async function gunzip(bytes) {
  const source = new ReadableStream({
    start(controller) {
      controller.enqueue(new Uint8Array(bytes));
      controller.close();
    },
  });
  const reader = source.pipeThrough(new DecompressionStream("gzip")).getReader();
  const parts = [];
  for (let part; (part = (await reader.read()).value); ) parts.push(part);
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole.buffer;
}

export const downloadText = async (url, options) => new TextDecoder().decode(await download(url, options));

export const downloadJson = async (url, options) => JSON.parse(await downloadText(url, options));
