// Keeps the reader's edits in the browser's own storage. They are filed under the report's
// content, since QIIME 2 View and `qiime tools view` give it a new address every time.

const KEPT_UNDER = `q2-patterns ${PAGE.id}`;

// A sandboxed frame or a strict browser refuses storage. Edits then last until the page is left.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const keptEdits = (key) => withStorage((storage) => JSON.parse(storage.getItem(`${KEPT_UNDER} ${key}`)));
const keepEdits = (key, edits) => withStorage((storage) => storage.setItem(`${KEPT_UNDER} ${key}`, JSON.stringify(edits)));

function undoEveryEdit() {
  withStorage((storage) => Object.keys(storage).filter((key) => key.startsWith(KEPT_UNDER)).forEach((key) => storage.removeItem(key)));
  location.reload();
}
