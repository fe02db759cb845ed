// From a file or a function to its releases, and from one of them to the proof of its label.

const releases = data.releases.map(([name, date, young]) => ({ name, date, young }));
const labellers = data.labellers.map(([name, meaning]) => ({ name, meaning }));
const [ofFunctions, compared] = [data.level === "method", labellers.length > 1];
const groups = data.groups.map(([labeller, id, causes]) => ({
  labeller,
  id,
  causes: causes.map(([name, detail, cited, lines, isGuess]) => ({ name, detail, cited, lines, isGuess })),
}));
const causeNames = (group) => group.causes.filter((cause) => !cause.isGuess).map((cause) => cause.name);

function inSpans(spans) {
  const all = [];
  for (let at = 0; at < spans.length; at += 2) for (let one = spans[at]; one < spans[at + 1]; one++) all.push(one);
  return all;
}

function cellsOf(packed) {
  const cells = packed.flatMap(([spans, module, name, letter, labels, own]) =>
    inSpans(spans).map((at) => ({
      at, module: data.texts[module], function: data.texts[name], letter, labels, groups: own.map((one) => groups[one]),
    })),
  );
  return cells.sort((one, other) => one.at - other.at);
}

function proofsOf(packed) {
  return packed.map(([spans, module, labeller, issue, fix, introducers, lines, functions, confidence, code]) => ({
    releases: inSpans(spans), module: data.texts[module], lines: data.texts[lines], functions: data.texts[functions],
    labeller, issue, fix, introducers, confidence, code,
  }));
}

function tableRow([rows, proofs, fixes]) {
  const last = rows.reduce((one, other) => (other[0].at(-1) >= one[0].at(-1) ? other : one));
  const [module, name] = [data.texts[last[1]], data.texts[last[2]]];
  const count = (test) => rows.reduce((sum, row) => sum + (test(row) ? row[0].reduce((n, end, at) => n + (at % 2 ? end : -end), 0) : 0), 0);
  const own = [...new Set(rows.flatMap((row) => row[5]))].map((at) => groups[at]);
  const causes = [...new Set(own.flatMap(causeNames))].join(", ");
  const numbers = labellers.map((_, at) => count((row) => row[4][at]));
  const mostBugs = Math.max(...rows.map((row) => Math.max(...row[4])));
  if (!compared) numbers.push(mostBugs);
  const inconsistent = count((row) => row[5].length);
  if (groups.length) numbers.push(inconsistent);
  return {
    rows, proofs, fixes, module, function: name,
    weight: [+own.some((group) => causeNames(group)[0] !== "unexplained"), inconsistent, mostBugs, numbers[0]],
    values: [...(ofFunctions ? [name] : []), module, count(() => true), ...numbers, ...(groups.length ? [causes] : [])],
    text: () => [
      rows.map((row) => [data.texts[row[1]], data.texts[row[2]]]), causes,
      proofs.map((proof) => [data.issues[proof[3]].slice(0, 2), [proof[4], ...proof[5]].map(commitText)]),
      own.map((group) => group.causes.map((cause) => cause.cited.map(([commit]) => commitText(commit)))),
    ].flat(Infinity).join(" "),
    cells() {
      const choose = (text) => element("a", { href: address({ module, function: name }) }, text);
      return [
        ofFunctions && element("td", { class: "function" }, choose(name)),
        moduleCell(module, ofFunctions ? undefined : choose),
        element("td", { class: "number" }, compared ? count(() => true) : strip(rows, count(() => true))),
        numbers.map((value) => element("td", { class: "number" }, value)),
        groups.length > 0 && element("td", {}, causes.replaceAll(", ", ",\n")),
      ];
    },
  };
}

function strip(rows, count) {
  const marks = rows.flatMap(([spans, , , , [label]]) =>
    spans.filter((_, at) => at % 2 === 0).map((start, at) =>
      element("i", { class: label > 0 && "buggy", style: `grid-column: ${start + 1} / ${spans[2 * at + 1] + 1}` }),
    ),
  );
  const style = `grid-template-columns: repeat(${releases.length}, 1fr)`;
  return element("div", { class: "strip", style, role: "img", "aria-label": counted(count, "release") }, marks);
}

const labelText = (bugs) => (bugs ? `● ${bugs > 1 ? `${bugs} bugs` : "buggy"}` : "○ clean");
const groupOf = (cell, labeller) => cell.groups.find((group) => group.labeller === labeller);

function show(row, asked) {
  const cells = cellsOf(row.rows);
  const named = labellers.findIndex(({ name }) => name === asked.labeller);
  const labeller = named >= 0 ? named : (cells.flatMap((cell) => cell.groups)[0]?.labeller ?? 0);
  const inRelease = cells.filter((cell) => releases[cell.at].name === asked.release);
  const buggy = cells.filter((cell) => cell.labels[labeller]);
  const cell =
    inRelease.find((one) => one.module === asked.module && one.function === (asked.function ?? "")) ?? inRelease[0] ??
    buggy.find((one) => groupOf(one, labeller)) ?? buggy.at(-1) ?? cells.at(-1);
  const place = (one, by) =>
    address({ module: one.module, function: one.function, release: releases[one.at].name, labeller: compared && labellers[by].name });

  function choice(one, by, title, ...notes) {
    const [release, bugs, group] = [releases[one.at], one.labels[by], groupOf(one, by)];
    const kinds = [bugs > 0 && "buggy", release.young && "young", group && "inconsistent"].filter(Boolean).join(" ");
    const current = one === cell && by === labeller;
    const attributes = { href: place(one, by), class: kinds, "aria-current": current && "true", tabindex: current ? 0 : -1 };
    const note = [...notes, group && "≠"].filter(Boolean).join(" ") || "\xa0";
    return element("a", attributes, element("b", {}, title), element("span", {}, labelText(bugs)), element("small", {}, note));
  }

  const choices = (name, links) => element("div", { class: "choices", role: "group", "aria-label": name }, links);
  const cut = cell.module.search(/[^/\\]*$/);
  const all = proofsOf(row.proofs).filter((proof) => proof.labeller === labeller);
  const here = all.filter((proof) => proof.releases.includes(cell.at) && proof.module === cell.module);
  const others = row.fixes.filter((fix) => !here.some((proof) => proof.fix === fix));
  const group = groupOf(cell, labeller);
  const list = () => element("ul", {}, others.map((fix) => element("li", {}, commitLine(fix))));
  return [
    quiet(cell.function ? cell.module : cell.module.slice(0, cut)),
    element("h3", {}, cell.function || cell.module.slice(cut)),
    choices("Releases", cells.map((one) =>
      choice(one, labeller, releases[one.at].name, `code ${one.letter ?? "?"}`, releases[one.at].young && "· young"))),
    quiet("One letter is one version of the code.", groups.length > 0 && " ≠ marks the same code under different labels.",
      " The arrow keys go from release to release."),
    compared && choices("Labellers", labellers.map(({ name }, by) => choice(cell, by, name))),
    verdict(cell, labeller),
    group && inconsistency(group, cells.filter((one) => groupOf(one, labeller) === group), labeller),
    issueCards(here, (proof) => ({
      "Introduced by": commitLines(proof.introducers) ||
        (!compared && proof.confidence !== null && quiet("No commit is likely enough to be named.")),
      Lines: proof.lines.replaceAll(";", ", "),
      Function: !ofFunctions && proof.functions.replaceAll(";", "; "),
      Confidence: proof.confidence?.toFixed(2),
    })),
    others.length > 0 && folded(`Fixes of this module${data.hasProofs ? " that do not apply here" : ""}: ${others.length}`, list),
  ];
}

function verdict(cell, labeller) {
  const [release, bugs, { name, meaning }] = [releases[cell.at], cell.labels[labeller], labellers[labeller]];
  const label = element("strong", { class: bugs > 0 && "buggy" }, bugs ? "Buggy" : "Clean");
  const basis = data.hasProofs
    ? [`Labelled by ${name}.`, meaning, !bugs && "No known fix does that here."]
    : ["The data set gives this label, and does not say which fix it stems from."];
  if (!cell.letter) basis.push("Its code was not found, so it could not be compared.");
  if (release.young && !bugs) basis.push("The release is too young to have revealed its bugs.");
  const when = release.date ? ` (${release.date})` : "";
  return [
    element("p", { class: "verdict" }, label, ` in ${release.name}${when}${bugs > 1 ? `, with ${bugs} bugs` : ""}.`),
    quiet(basis.filter(Boolean).join(" ")),
  ];
}

function inconsistency(group, cells, labeller) {
  const names = (isBuggy) => cells.filter((cell) => cell.labels[labeller] > 0 === isBuggy).map((cell) => releases[cell.at].name);
  const cards = group.causes.map(({ name, detail, cited, lines, isGuess }, place) =>
    element("div", { class: isGuess ? "card guess" : "card cause" },
      element("h4", {}, `${isGuess ? "A guess, not a finding" : "Cause"}: ${name}`),
      quiet(isGuess ? "Nothing shows that this commit is the fix behind the label." : data.causes[name]),
      element("p", {}, data.texts[detail]),
      cited.map(([commit, code]) => [
        facts({
          Commit: commitLine(commit),
          Issue: data.commits[commit][4]?.length > 0 && data.commits[commit][4].map((issue) => element("p", {}, issueLine(issue))),
          Lines: lines && `${lines.replaceAll(";", ", ")} in ${names(true)[0]}`,
        }),
        !isGuess && codeOf(code, !place, "The commit"),
      ]),
    ),
  );
  const sentence = ` Code ${cells[0].letter} is buggy in ${names(true).join(", ")} and clean in ${names(false).join(", ")}.`;
  return [element("div", { class: "card" }, element("b", {}, `Inconsistent (group ${group.id}).`), sentence), cards];
}

{
  const columns = { ...(ofFunctions && { function: "" }), module: "", releases: "number" };
  for (const { name } of labellers) columns[compared ? `buggy by ${name}` : "buggy in"] = "number";
  if (!compared) columns["most bugs"] = "number";
  if (groups.length) Object.assign(columns, { inconsistent: "number", cause: "" });
  const rows = data.units.map(tableRow);
  rows.sort((one, other) => other.weight.map((value, at) => value - one.weight[at]).find(Boolean) ?? 0);
  const find = ({ module, function: name = "" }) =>
    module && rows.find((row) => row.rows.some((one) => data.texts[one[1]] === module && data.texts[one[2]] === name));
  explore(columns, rows, find, show);
}
