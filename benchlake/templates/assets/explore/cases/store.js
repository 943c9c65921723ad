// The data of one suite or one run: a small index, and pages of cases that are fetched when first needed.
// A case is known by its position in the suite, which every run of that suite shares.

import { assetUrl, downloadJson } from "../download.js";

const PAGES_KEPT = 64;
const stores = new Map();

/** The store of a suite or run from the catalogue. */
export function openStore(entry) {
  if (!stores.has(entry.folder)) {
    const opening = downloadJson(assetUrl(`${entry.folder}/index.json.gz`));
    opening.catch(() => stores.delete(entry.folder));
    stores.set(entry.folder, opening.then((index) => new Store(entry, index)));
  }
  return stores.get(entry.folder);
}

class Store {
  #pages = new Map();

  constructor(entry, index) {
    Object.assign(this, entry, index);
  }

  async row(position) {
    const number = this.starts.findLastIndex((start) => start <= position);
    return number < 0 ? undefined : (await this.#page(number)).find((row) => row.position === position);
  }

  async positionOf(caseId) {
    this.ids ??= await downloadJson(assetUrl(`${this.folder}/ids.json.gz`));
    return this.ids.indexOf(caseId);
  }

  #page(number) {
    const page = this.#pages.get(number) ?? downloadJson(assetUrl(`${this.folder}/${number}.json.gz`));
    page.catch(() => this.#pages.delete(number));
    // A Map keeps the order of insertion, so its first key is the page that was used longest ago.
    this.#pages.delete(number);
    this.#pages.set(number, page);
    if (this.#pages.size > PAGES_KEPT) this.#pages.delete(this.#pages.keys().next().value);
    return page;
  }
}
