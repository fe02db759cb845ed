// The page of `validate`. report/rating.py packs the data.

const part = (id) => document.getElementById(id);
const { store, columns, cards } = JSON.parse(part("data").textContent);
const answers = [...part("answers").children];
const quiet = (...content) => element("span", { class: "quiet" }, content);
const link = (text, href) => (href ? element("a", { href, target: "_blank", rel: "noreferrer" }, text) : text);
// With no name, a made-up one shows that two saved files are one person's.
const nameless = () => `rater-${Math.random().toString(36).slice(2, 7)}`;
const blank = () => ({ rater: "", nameless: nameless(), answers: {}, notes: {}, at: 0, unsaved: false });

let state = blank();
let isKept = true;
let at = 0;
let places = [];

function load() {
  try {
    if (isKept) state = { ...blank(), ...JSON.parse(localStorage.getItem(store)) };
  } catch {
    isKept = false;
  }
}

// Each change starts from what is stored, so that a second tab undoes nothing.
function change(edit) {
  load();
  edit();
  try {
    localStorage.setItem(store, JSON.stringify(state));
  } catch {
    isKept = false;
  }
  showProgress();
}

function excerpt([path, lines, omitted], what = "changed line") {
  const drawn = lines.map(([line, mark, text]) =>
    element("span", { "data-line": line, "data-mark": mark }, `${text}\n`),
  );
  const heading = element("p", {}, quiet(path, omitted ? ` (${counted(omitted, what)} not shown)` : ""));
  return element("div", { class: "excerpt" }, heading, lines.length ? element("pre", {}, drawn) : "");
}

function side(heading, ...content) {
  const pane = element("div", { class: "pane", tabindex: 0 }, content);
  return element("div", { class: "side" }, element("h3", {}, heading), pane);
}

const missing = (command) =>
  element("p", { class: "missing" }, "The code is not on this page. In a clone, see ", element("code", {}, command));

function commitSide(role, commit) {
  return side(
    [role, " ", element("code", {}, link(commit.id.slice(0, 8), commit.url)), " ", quiet(commit.date)],
    commit.message && element("p", { class: "message" }, commit.message),
    commit.change.length ? commit.change.map((file) => excerpt(file)) : missing(`git show ${commit.id}`),
    commit.more_files ? element("p", { class: "missing" }, `And ${counted(commit.more_files, "more file")}.`) : "",
  );
}

function releaseSide(card) {
  const marks = card.lines
    ? `> marks the lines said to be faulty: ${card.lines.replaceAll(";", ", ")}`
    : card.source?.[1].some(([, mark]) => mark === ">") && "> marks lines that read like one the fix removes";
  return side(
    [`Release ${card.release} `, quiet([card.date, marks].filter(Boolean).join(" · "))],
    card.source ? excerpt(card.source, "line") : missing(`git show ${card.commit.slice(0, 12)}:PATH`),
  );
}

function question(card) {
  const bold = (text) => element("b", {}, text);
  if (card.blamed) return ["Did the commit ", bold(card.commit.slice(0, 8)), " bring in this bug?"];
  const file = card.module.split("/").pop();
  const unit = card.function ? [bold(card.function), ` in ${file}`] : bold(file);
  return ["Does ", unit, " hold this bug in release ", bold(card.release), "?"];
}

// Where each run of faulty lines starts. In a commit, these are the added lines that the fix removes.
function placesIn(subject, fix) {
  const lines = fix.change.flatMap(([, own]) => own).filter(([, mark, text]) => mark === "-" && /\w/.test(text));
  const removed = new Set(lines.map(([, , text]) => text.trim()));
  const isFaulty = (line) =>
    line?.dataset.mark === ">" || (line?.dataset.mark === "+" && removed.has(line.textContent.trim()));
  return [...subject.querySelectorAll("[data-mark]")].filter((line) => isFaulty(line) && !isFaulty(line.previousSibling));
}

function nextPlace() {
  if (!places.length) return;
  const pane = places[0].closest(".pane");
  pane.scrollTop = places[0].offsetTop - pane.clientHeight / 3;
  places.push(places.shift());
}

function show(index) {
  at = Math.max(0, Math.min(cards.length - 1, index));
  const card = cards[at];
  const issues = card.issues.map(({ key, title, url, facts }) =>
    element("p", { class: "issue" }, element("b", {}, link(key, url)), " ", title, " ", quiet(facts)),
  );
  const subject = card.blamed ? commitSide("The commit", card.blamed) : releaseSide(card);
  part("card").replaceChildren(
    element("p", {}, quiet(`Label ${at + 1} of ${cards.length}`, card.module && ` · ${card.module}`)),
    element("h2", {}, question(card)),
    ...(issues.length ? issues : [element("p", { class: "issue" }, quiet("No issue is linked. Go by the fix."))]),
    element("div", { class: "sides" }, commitSide("The fix", card.fix), subject),
  );
  places = placesIn(subject, card.fix);
  nextPlace();
  change(() => (state.at = at));
  part("note").value = state.notes[card.id] ?? "";
  part("card").focus({ preventScroll: true });
  if (part("card").getBoundingClientRect().top < 0) part("card").scrollIntoView();
}

function showProgress(last = "") {
  const rated = cards.filter((card) => state.answers[card.id]).length;
  [...part("items").children].forEach((item, index) => {
    const answer = state.answers[cards[index].id];
    item.className = answer ? "rated" : "";
    item.title = `${index + 1}: ${answer ?? "not rated"}`;
    item.ariaCurrent = index === at ? "true" : null;
  });
  for (const button of answers) button.ariaPressed = button.value === state.answers[cards[at].id];
  const isDone = rated === cards.length;
  const saving = !rated ? "" : !state.unsaved ? "Saved as CSV." : isDone ? "Press s to save them as CSV." : "";
  part("progress").textContent = `${last}${rated} of ${cards.length} rated. ${saving}`;
  part("progress").className = isDone ? "done" : "";
  part("rater").placeholder = state.nameless;
  part("forgetful").hidden = isKept;
  if (document.activeElement !== part("rater")) part("rater").value = state.rater;
}

function record(field, value) {
  change(() => {
    state[field][cards[at].id] = value;
    state.unsaved = true;
  });
}

function rate(answer) {
  const rated = at;
  if (!Object.keys(state.answers).length) part("help").open = false;
  record("answers", answer);
  const waiting = cards.map((_, step) => (at + step) % cards.length).find((one) => !state.answers[cards[one].id]);
  if (waiting !== undefined) show(waiting);
  showProgress(`Label ${rated + 1}: ${answer}. `);
}

function save() {
  load();
  // A spreadsheet must not take what the rater typed for a formula.
  const typed = (text = "") => text.trim().replace(/^[=+\-@]/, "'$&");
  const rater = state.rater.trim() || state.nameless;
  const rows = cards.map(({ cells, id }) => [...cells, ...[state.answers[id], state.notes[id], rater].map(typed)]);
  const quoted = (cell) => (/[",;\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const text = [columns, ...rows].map((row) => `${row.map(quoted).join(",")}\r\n`).join("");
  // Excel needs the byte order mark to read UTF-8.
  download(`ratings ${rater}`, "csv", "text/csv", `\ufeff${text}`);
  change(() => (state.unsaved = false));
}

function startOver() {
  if (!confirm("Remove your name, ratings and notes from this browser? Saved files stay.")) return;
  change(() => (state = blank()));
  show(0);
}

const keys = {
  ...Object.fromEntries(answers.map((button) => [button.ariaKeyShortcuts, () => rate(button.value)])),
  ArrowLeft: () => show(at - 1),
  ArrowRight: () => show(at + 1),
  Backspace: () => record("answers", undefined),
  f: nextPlace,
  n: () => part("note").focus(),
  s: save,
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input")) {
    if (["Enter", "Escape"].includes(event.key)) part("card").focus({ preventScroll: true });
    return;
  }
  // On a French keyboard, the digits' keys give other characters.
  const action = keys[event.key] ?? keys[event.key.toLowerCase()] ?? keys[event.code.replace("Digit", "")];
  if (!action) return;
  event.preventDefault();
  // A held key must not rate labels that no one has seen.
  if (!event.repeat || event.key.startsWith("Arrow")) action();
});
for (const button of answers) button.addEventListener("click", () => rate(button.value));
for (const [id, action] of Object.entries({ save, clear: startOver, back: keys.ArrowLeft, next: keys.ArrowRight })) {
  part(id).addEventListener("click", action);
}
part("note").addEventListener("input", ({ target }) => record("notes", target.value));
part("rater").addEventListener("input", ({ target }) =>
  change(() => Object.assign(state, { rater: target.value, unsaved: true })),
);
window.addEventListener("storage", () => {
  load();
  showProgress();
});
window.addEventListener("beforeunload", (event) => !isKept && state.unsaved && event.preventDefault());

cards.forEach((_, index) => {
  part("items").appendChild(element("button", { tabindex: -1 })).addEventListener("click", () => show(index));
});
load();
part("help").open = !Object.keys(state.answers).length;
show(state.at);
