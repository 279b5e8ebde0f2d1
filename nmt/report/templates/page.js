const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Format a cell for pasting into a spreadsheet. Figures stay numbers. Text that would be taken for
// a formula, a number, a date or a quoted field gets a leading apostrophe, which marks it as text.
function forSpreadsheet(cell) {
  const text = cell.textContent.replace(/\s+/g, " ").trim();
  const isFigure = cell.matches("td.n, td.value") && /^[+-]?(0|[1-9]\d*(,\d{3})*)(\.\d+)?(e[+-]\d+|%)?$/.test(text);
  if (isFigure) return text.replace(/^\+|,/g, "");
  return /^[=+\-@"'(.\d＝＋－＠]/.test(text) ? `'${text}` : text;
}

function copiedText(box) {
  const rows = all("tr:not([hidden])", box).map((row) => [...row.cells].map(forSpreadsheet).join("\t"));
  return box.querySelector("pre")?.textContent ?? rows.join("\n") + "\n";
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // The Clipboard API is unavailable over plain HTTP and in a frame, so use execCommand.
    const area = document.body.appendChild(document.createElement("textarea"));
    area.value = text;
    area.style.position = "fixed";
    area.select();
    const done = document.execCommand("copy");
    area.remove();
    return done;
  }
}

for (const box of all(".table")) {
  const button = box.appendChild(document.createElement("button"));
  button.className = "copy";
  button.textContent = "Copy";
  button.onclick = async () => {
    button.textContent = (await copy(copiedText(box))) ? "Copied" : "The browser refused to copy";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  };
}

// Pressing names in the legend fades the other systems' lines.
for (const button of all(".legend button")) {
  button.onclick = () => {
    button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true");
    const picked = all('.legend [aria-pressed="true"]').map((name) => name.dataset.system);
    for (const line of all(".chart [data-system]"))
      line.classList.toggle("faded", picked.length > 0 && !picked.includes(line.dataset.system));
  };
}

document.querySelector("#sentences input")?.addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const [number, list] of all("#sentences details").entries()) {
    const rows = all(".sentence", list);
    for (const row of rows) row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    const found = rows.filter((row) => !row.hidden).length;
    list.querySelector(".found").textContent = wanted ? `${found} found` : "";
    list.open = wanted ? found > 0 : number === 0;
    for (const part of all(".changes", list))
      part.hidden = Boolean(wanted) && !part.querySelector(".sentence:not([hidden])");
  }
});
