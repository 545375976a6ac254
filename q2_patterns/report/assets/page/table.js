// Fills, pages, sorts, searches and prints the tables of PAGE (tables.py).

const ROWS_PER_PAGE = 10;
const MOST_ROWS_UNPAGED = 15;
const MOST_ROWS_PRINTED = 500;

function enliven(table) {
  const stored = PAGE.tables[table.dataset.table];
  const [controls, note] = [".controls", ".aside"].map((part) => table.closest("figure").querySelector(part));
  const headers = [...table.tHead.rows[0].cells];
  const perPage = stored.total <= MOST_ROWS_UNPAGED ? MOST_ROWS_UNPAGED : ROWS_PER_PAGE;
  const written = (count) => count.toLocaleString("en");
  let page = 0;
  let sorting = null;
  let loading = null;
  let rows = chosenRows();

  const previous = addButton(controls, "Previous", () => turnTo(page - 1));
  const next = addButton(controls, "Next", () => turnTo(page + 1));
  const position = add(controls, "span");
  const search = add(controls, "input", { type: "search", placeholder: "Find", oninput: chooseAgain });
  [previous, next, position, search].forEach((control) => { control.hidden = stored.total <= perPage; });
  const showIds = addFullTextChoice();

  // What a cell shows on hover, and a feature's lineage, can stand under it too.
  function addFullTextChoice() {
    const { columns, hidden } = stored.content;
    const kinds = [...new Set([...columns.map((column) => column.hoverTitle), hidden.lineage && "lineage"])].filter(Boolean);
    if (!kinds.length) return null;
    return addCheckbox(controls, `Show ${kinds.join(" and ")}`, false, () => turnTo(page));
  }

  // The rows that hold `wanted` in any cell or in any text that is not shown, such as a full id.
  function chosenRows(wanted = "") {
    const { count, columns, hidden, classRows } = stored.content;
    let chosen = inClassOrder(classRows ?? Array(count).fill(null));
    if (wanted) {
      const searched = [...columns.map((column) => column.cells), ...Object.values(hidden)];
      const hits = searched.map(({ texts }) => texts.map((text) => text.toLowerCase().includes(wanted)));
      chosen = chosen.filter((row) => searched.some(({ codes }, column) => hits[column][codes[row]]));
    }
    return sorting ? chosen.sort(comparison(columns[sorting.column], sorting.sign)) : chosen;
  }

  // The number of chosen rows, counting those that are not loaded yet.
  const total = () => rows.length + stored.total - stored.content.count;

  function loadEveryRow() {
    if (stored.content.count === stored.total) return null;
    return (loading ??= loadScript(`assets/table-${table.dataset.table}.js`));
  }

  async function chooseAgain() {
    await loadEveryRow();
    rows = chosenRows(search.value.trim().toLowerCase());
    turnTo(0);
  }

  async function turnTo(wanted) {
    page = wanted;
    if (rows.length < Math.min((page + 1) * perPage, total())) {
      await loadEveryRow();
      rows = chosenRows();
    }
    const first = page * perPage;
    const shown = rows.slice(first, first + perPage);
    fill(shown, total() ? "" : "No rows.");
    position.textContent = `${written(first + Math.min(1, shown.length))}–${written(first + shown.length)} of ${written(total())}`;
    previous.disabled = page === 0;
    next.disabled = first + perPage >= total();
  }

  function fill(shown, remark) {
    const { columns, hidden } = stored.content;
    const text = ({ texts, codes }, row) => texts[codes[row]];
    const named = Math.max(0, columns.findIndex((column) => column.hover !== null));
    const order = inClassOrder(columns.map((column) => column.ofClass));
    // Moving a header takes the focus from its button, so none moves without need.
    if (order.some((column, place) => headers[column].cellIndex !== place)) table.tHead.rows[0].append(...order.map((column) => headers[column]));
    table.tBodies[0].replaceChildren();
    for (const row of shown) {
      const line = table.tBodies[0].insertRow();
      for (const { cells, numeric, hover } of order.map((column) => columns[column])) {
        const [textContent, interval] = numeric ? text(cells, row).split(/ (?=\()/) : [text(cells, row)];
        const cell = add(line, "td", { textContent, className: numeric ? "number" : "" });
        // Where the table lacks room, an interval goes under its value.
        if (interval) cell.append(" ", add(cell, "span", { textContent: interval, className: "interval" }));
        if (hover !== null) cell.title = text(hidden[hover], row);
        if (showIds?.checked && cell.title) add(cell, "small", { textContent: cell.title });
      }
      if (showIds?.checked && hidden.lineage && columns[named].hover !== "lineage") {
        add(line.cells[order.indexOf(named)], "small", { textContent: text(hidden.lineage, row) });
      }
    }
    Object.assign(note, { textContent: remark, hidden: !remark });
  }

  headers.forEach((header, column) => {
    header.classList.toggle("number", stored.content.columns[column].numeric);
    header.firstChild.onclick = () => {
      sorting = { column, sign: header.getAttribute("aria-sort") === "ascending" ? -1 : 1 };
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sorting.sign > 0 ? "ascending" : "descending");
      chooseAgain();
    };
  });
  window.addEventListener("beforeprint", () => {
    const printed = rows.slice(0, MOST_ROWS_PRINTED);
    const remark = `${written(printed.length)} of ${written(stored.total)} rows are printed; the TSV holds them all.`;
    fill(printed, printed.length < stored.total ? remark : note.textContent);
  });
  document.addEventListener("regrouped", () => {
    rows = chosenRows(search.value.trim().toLowerCase());
    turnTo(page);
  });
  window.addEventListener("afterprint", () => turnTo(page));
  turnTo(0);
}

// Numbers sort by the first one that a cell shows, and cells without one come last.
function comparison({ cells: { texts, codes }, numeric }, sign) {
  if (!numeric) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    return (one, other) => sign * compare(texts[codes[one]], texts[codes[other]]);
  }
  const firstNumber = (text) => text.replaceAll(",", "").replace("inf", "1e999").match(/-?\d[\d.]*(e[-+]?\d+)?/)?.[0];
  const values = texts.map((text) => Number(firstNumber(text)));
  return (one, other) => {
    const [a, b] = [values[codes[one]], values[codes[other]]];
    return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0;
  };
}

document.addEventListener("DOMContentLoaded", () => document.querySelectorAll("table[data-table]").forEach(enliven));
