// The data of one suite or one run: a small index, and pages of cases that are fetched when first needed.
// A case is known by its position in the suite, which every run of that suite shares.

import { assetUrl, downloadJson } from "../download.js";

const PAGES_KEPT = 64;
const PAGES_SEARCHED_AT_ONCE = 4;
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

/** Whether any text or number inside a value holds the lower-case phrase. Keys are not searched. */
function mentions(value, phrase) {
  if (value === null || typeof value === "boolean") return false;
  if (typeof value !== "object") return String(value).toLowerCase().includes(phrase);
  return Object.values(value).some((item) => mentions(item, phrase));
}

class Store {
  #pages = new Map();
  #search = { phrase: null, found: null };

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

  /** The positions whose `searched` columns hold a phrase. It gives up once `onPage` returns false. */
  async search(phrase, searched, onPage) {
    if (this.#search.phrase === phrase) return this.#search.found;
    const found = [];
    const numbers = this.starts.keys();
    let isWanted = true;
    const scan = async () => {
      for (const number of numbers) {
        for (const row of await this.#page(number)) {
          if (mentions(searched(row), phrase)) found.push(row.position);
        }
        if (!(isWanted &&= onPage())) return;
      }
    };
    await Promise.all(Array.from({ length: PAGES_SEARCHED_AT_ONCE }, scan));
    if (isWanted) this.#search = { phrase, found };
    return found;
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
