// Saves files, from a page on disk as from one in QIIME 2 View.

function save(content, download) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download }).click();
}

function loadScript(src) {
  return new Promise((resolve, onerror) => add(document.body, "script", { src, onerror, onload: (event) => resolve(event.target) }));
}

async function unpacked(address) {
  const bytes = Uint8Array.from(atob((await loadScript(address)).packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

// QIIME 2 View serves a page from a service worker, which Chrome's plain downloads go around, so
// the page fetches them. A page on disk cannot fetch. There the plain link saves a TSV, but would
// open other files in the page's place, so those come packed in a script as well.
async function saveDownload(event) {
  const link = event.target.closest("a[download]");
  const isOnDisk = location.protocol === "file:";
  if (!link || (isOnDisk && !link.dataset.packed)) return;
  event.preventDefault();
  const response = await (isOnDisk ? unpacked(link.dataset.packed) : fetch(link.href));
  if (!response.ok) throw new Error(`${link.href}: ${response.status}`);
  save(await response.blob(), link.getAttribute("href").split("/").at(-1));
}

// As escaping.py writes one: text that would start a formula has an apostrophe before it.
function spreadsheetTsv(rows) {
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    const inert = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
    return /["\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
  };
  return rows.map((row) => `${row.map(cell).join("\t")}\n`).join("");
}

document.addEventListener("click", saveDownload);
