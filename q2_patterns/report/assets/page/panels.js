// Closes the Columns panels on Escape, and on a click anywhere else.

function closePanels(except) {
  for (const panel of document.querySelectorAll(".meanings[open]")) panel.open = panel === except;
}

document.addEventListener("click", (event) => closePanels(event.target.closest(".meanings")));
document.addEventListener("keydown", (event) => event.key === "Escape" && closePanels());
