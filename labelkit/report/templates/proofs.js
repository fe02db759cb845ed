// The parts of a proof: commits, issues and code. report/explorer.py packs the data.

const explorer = document.querySelector(".explorer");
const data = JSON.parse(explorer.querySelector("script").textContent);
const panel = explorer.querySelector(".proof");
const isCommitId = (text) => /^[0-9a-f]{40,64}$/.test(text);
const quiet = (...content) => element("p", { class: "quiet" }, content);

function link(text, address) {
  return /^https?:\/\//i.test(address) ? element("a", { href: address, rel: "noreferrer" }, text) : text;
}

function commitLine(at) {
  const [id, date, subject, site] = data.commits[at];
  const name = element("code", { title: id, "data-commit": id }, link(id.slice(0, 8), data.texts[site] + id));
  return [name, " ", date && element("time", {}, date), " ", subject];
}

const commitLines = (commits) => commits.length > 0 && commits.map((at) => element("p", {}, commitLine(at)));

// With no tracker, a bug goes by the id of its first fix.
function issueLine(at) {
  const [key, title, address] = data.issues[at];
  const name = isCommitId(key) ? `The bug that ${key.slice(0, 8)} fixes` : link(key, address);
  return [element("b", { "data-issue": key }, name), " ", element("span", {}, title)];
}

function commitText(at) {
  const [id, , subject, , issues = []] = data.commits[at];
  return [id, subject, ...issues.map((issue) => data.issues[issue].slice(0, 2))];
}

function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value || value === 0);
  const rows = known.map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", { class: "facts" }, rows);
}

// Its content is made when it is first opened, since a module may have hundreds.
function folded(summary, content, open = false) {
  const details = element("details", { open }, element("summary", {}, summary), open && content());
  details.addEventListener("toggle", () => details.children.length > 1 || details.append(content()));
  return details;
}

function excerpt(at, caption) {
  const [path, omitted, numbers, marks, texts] = data.excerpts[at];
  const lines = texts.map((text, line) =>
    element("span", { "data-line": numbers[line] || "", "data-mark": marks[line] }, `${data.texts[text]}\n`),
  );
  const rest = omitted ? ` (${counted(omitted, "more line")} not shown)` : "";
  const heading = quiet(`${caption} ${data.texts[path].split("/").pop()}${rest}`);
  return element("div", { class: "excerpt" }, heading, element("pre", { tabindex: 0 }, lines));
}

function codeOf(code, open, changer = "The fix") {
  if (!code) return data.withCode && quiet("To keep this page small, this code is left to labelkit explain.");
  const [faulty, ...change] = code;
  if (faulty === null && !change.length) return quiet("The repository has no readable change to this file.");
  const parts = () => [
    faulty !== null && excerpt(faulty, "The faulty lines, marked >, in"),
    change.map((at) => excerpt(at, `${changer}'s change to`)),
  ];
  return folded("Code", () => element("div", { class: "code" }, parts()), open);
}

// A card for each issue. A proof has `issue`, `fix` and `code`, and `describe` gives its other facts.
// Fixes that agree in those, as a fix and its backport do, are shown together.
function issueCards(proofs, describe) {
  return groupedBy(proofs, (proof) => proof.issue).map((own, place) => {
    const alike = groupedBy(own, (proof) => facts(describe(proof)).textContent);
    const parts = alike.map((copies, at) =>
      element("div", { class: "fix" },
        facts({ Fix: commitLines(copies.map((proof) => proof.fix)), ...describe(copies[0]) }),
        "code" in copies[0] && codeOf(copies[0].code, !place && !at)),
    );
    return element("div", { class: "card" }, element("h4", {}, issueLine(own[0].issue)), parts);
  });
}

function groupedBy(things, keyOf) {
  const keys = things.map(keyOf);
  return [...new Set(keys)].map((key) => things.filter((_, at) => keys[at] === key));
}

const address = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

// The choice is kept in the page's address, so that it can be shared and Back undoes it.
function explore(columns, rows, find, show) {
  let chosen;
  const tableRows = rows.map((row) => {
    const draw = () => (row.drawn = element("tr", { class: row === chosen && "chosen" }, row.cells()));
    return { values: row.values, text: row.text, draw };
  });
  makeTable(explorer.querySelector(".table"), tableRows, columns);

  function follow(first) {
    const asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    const row = find(asked) ?? (first || !location.hash ? rows[0] : null);
    if (!row) return;
    const [stays, focused] = [row === chosen, document.activeElement.closest(".choices")?.ariaLabel];
    chosen?.drawn?.classList.remove("chosen");
    (chosen = row).drawn?.classList.add("chosen");
    panel.replaceChildren(...element("div", {}, show(row, asked)).childNodes);
    if (stays && focused) panel.querySelector(`[aria-label=${focused}] [aria-current]`).focus({ preventScroll: true });
    else if (find(asked)) reveal();
  }

  function reveal() {
    panel.focus({ preventScroll: true });
    panel.scrollIntoView({ block: "nearest" });
  }

  window.addEventListener("hashchange", () => follow(false));
  // Choosing the same row again changes no address.
  explorer.querySelector("tbody").addEventListener("click", ({ target }) => target.href === location.href && reveal());
  panel.addEventListener("keydown", (event) => {
    const side = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[event.key];
    const next = !event.altKey && event.target.closest(".choices a")?.[side];
    if (next) location.replace(next.href);
  });
  follow(true);
}
