// Loads only the scripts that this page has a use for. Without any of them the page still reads.

async function start() {
  // Material leaves its search dialog without a name for screen readers.
  document.querySelector(".md-search[role=dialog]:not([aria-label])")?.setAttribute("aria-label", "Search");
  // Search reads a leading hyphen as "without this word", so a flag such as --endpoint would find nothing.
  document.querySelector(".md-search__input")?.addEventListener("input", ({ target: box }) => {
    const words = box.value.replace(/(^|\s)--(?=\w)/g, "$1");
    if (words !== box.value) box.value = words;
  });

  const cases = document.querySelector("[data-cases]");
  const sql = document.querySelector("[data-sql]");
  if (cases) (await import("./cases/browser.js")).startCases(cases);
  if (sql) (await import("./sql/console.js")).startSql(sql);
  if (!document.querySelector("[data-table]")) return;

  const { SortableTable } = await import("./tables.js");
  const tables = [...document.querySelectorAll("[data-table]")].flatMap((root) => SortableTable.of(root) ?? []);
  const boards = tables.filter((table) => table.root.hasAttribute("data-board"));
  if (boards.length) (await import("./board.js")).startBoard(boards);
}

start();
