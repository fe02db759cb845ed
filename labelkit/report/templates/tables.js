// Tables that sort, search, print and save.

const MOST_AT_ONCE = 1000;
const collator = new Intl.Collator("en", { numeric: true });
const LATEX = {
  "\\": "\\textbackslash{}", "~": "\\textasciitilde{}", "^": "\\textasciicircum{}", "<": "\\textless{}",
  ">": "\\textgreater{}", "|": "\\textbar{}", "[": "{[}", "*": "{*}",
};

// A row has `values` (text, numbers or null), `draw()` for its element, and `text()` to be searched.
// It returns a function that replaces the rows. `columns` are for a table whose header the page lacks.
function makeTable(box, rows, columns) {
  const header = Object.entries(columns ?? {}).map(([name, kind]) => element("th", { class: kind }, name));
  if (columns) box.querySelector("thead").append(element("tr", {}, header));
  const [input, count, more] = ["input", "output", ".more"].map((part) => box.querySelector(part));
  const headers = [...box.querySelectorAll("th")];
  let limit = Number(box.dataset.first) || Infinity;
  let [sorted, matching] = [rows, rows];
  let order = () => rows;

  function draw(most = limit) {
    const shown = matching.slice(0, most);
    box.querySelector("tbody").replaceChildren(...shown.map((row) => row.draw()));
    if (!input) return;
    const search = input.value.trim() && ` that match “${input.value.trim()}”`;
    count.textContent = `Showing ${number(shown.length)} of ${counted(matching.length, "row")}${search}`;
    more.hidden = matching.length <= most;
    more.textContent = matching.length - most > MOST_AT_ONCE ? `Show ${number(MOST_AT_ONCE)} more` : "Show all";
  }

  function update() {
    const words = input?.value.toLowerCase().match(/\S+/g) ?? [];
    const has = (row, word) => (row.searched ??= row.text().toLowerCase()).includes(word);
    matching = sorted.filter((row) => words.every((word) => has(row, word)));
    draw();
  }

  headers.forEach((header, column) => {
    const button = element("button", { title: "Sort" }, header.textContent);
    header.replaceChildren(button);
    button.addEventListener("click", () => {
      const isNumber = header.classList.contains("number");
      const ascending = header.ariaSort ? header.ariaSort === "descending" : !isNumber;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      order = () => sortedBy(rows, column, isNumber, ascending ? 1 : -1);
      sorted = order();
      update();
    });
  });
  input?.addEventListener("input", () => {
    limit = Number(box.dataset.first);
    update();
  });
  more?.addEventListener("click", () => {
    limit += MOST_AT_ONCE;
    draw();
  });
  // After Back, the browser puts the search's text back without an input event.
  window.addEventListener("pageshow", () => setTimeout(update));
  window.addEventListener("beforeprint", () => draw(Math.max(limit, MOST_AT_ONCE)));
  window.addEventListener("afterprint", () => draw());
  for (const [suffix, write] of [["csv", asCsv], ["tex", asLatex]]) {
    box.querySelector(`[data-save=${suffix}]`).addEventListener("click", () => {
      const cells = [headers.map((header) => header.textContent), ...matching.map((row) => row.values)];
      download(box.dataset.title, suffix, "text/plain", write(cells, headers, box.dataset.title));
    });
  }
  update();
  return (others) => {
    rows = others;
    sorted = order();
    update();
  };
}

function moduleCell(path, shown = (name) => name) {
  const cut = path.search(/[^/\\]*$/);
  return element("td", { class: "module", title: path }, element("span", {}, path.slice(0, cut)), shown(path.slice(cut)));
}

// Empty cells come last either way.
function sortedBy(rows, column, isNumber, sign) {
  const keyed = rows.map((row) => {
    const value = row.values[column] ?? "";
    return [isNumber ? parseFloat(String(value).replace("<", "")) : value, row];
  });
  const isEmpty = (key) => key === "" || Number.isNaN(key);
  const compare = isNumber ? (one, other) => one - other : collator.compare;
  keyed.sort(([one], [other]) => isEmpty(one) - isEmpty(other) || sign * compare(one, other));
  return keyed.map(([, row]) => row);
}

function asCsv(cells) {
  const field = (value) => {
    // As in labelkit's own files, text that a spreadsheet would take for a formula gets ./ before it.
    const text = String(value ?? "").replace(/^(?![+-][\d.e-]+\*?$)[=+\-@\t\r]/, "./$&");
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return cells.map((row) => `${row.map(field).join(",")}\n`).join("");
}

function asLatex(cells, headers, title) {
  const text = (value) => {
    if (typeof value === "number") return Number.isInteger(value) ? value : `$${value.toFixed(3)}$`;
    const escaped = (value ?? "").replace(/[\\~^<>|[*&%$#_{}]/g, (special) => LATEX[special] ?? `\\${special}`);
    return escaped.replace(/\p{Cc}/gu, " ");
  };
  const [head, ...body] = cells.map((row) => `${row.map(text).join(" & ")} \\\\`);
  const alignment = headers.map((header) => (header.classList.contains("number") ? "r" : "l")).join("");
  return [
    "% Needs \\usepackage{booktabs,longtable}", `\\begin{longtable}{${alignment}}`, `\\caption{${text(title)}} \\\\`,
    "\\toprule", head, "\\midrule", "\\endhead", ...body, "\\bottomrule", "\\end{longtable}", "",
  ].join("\n");
}

for (const box of document.querySelectorAll("section > .table")) {
  const rows = [...box.querySelectorAll("tbody tr")].map((row) => {
    const values = [...row.cells].map((cell) => (isFinite(cell.dataset.number) ? Number(cell.dataset.number) : cell.textContent));
    return { values, text: () => values.join(" "), draw: () => Object.assign(row, { hidden: false }) };
  });
  makeTable(box, rows);
}
