// Fetches the site's data. Large files are stored gzipped, so that they are small on any static host.

/** The address of a file that the build put under `assets/`, wherever the site is mounted. */
export const assetUrl = (path) => new URL(path, new URL("../", import.meta.url)).href;

/** A file's bytes, unzipped unless the host has done so. `onBytes` hears of each piece. */
export async function download(url, { onBytes, ...options } = {}) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`${new URL(url).pathname} could not be loaded (HTTP ${response.status}).`);
  const counter = new TransformStream({
    transform(piece, controller) {
      onBytes(piece.byteLength);
      controller.enqueue(piece);
    },
  });
  const body = await new Response(onBytes ? response.body.pipeThrough(counter) : response.body).arrayBuffer();
  const [first, second] = new Uint8Array(body);
  if (first !== 0x1f || second !== 0x8b) return body;
  return new Response(new Response(body).body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

export const downloadText = async (url, options) => new TextDecoder().decode(await download(url, options));

export const downloadJson = async (url, options) => JSON.parse(await downloadText(url, options));
