// From a commit to the fixes that blame it.

function tableRow([at, bugs, young, proofs]) {
  const [id, date, subject] = data.commits[at];
  const age = young ? "young" : "";
  return {
    at, id, bugs, young, proofs,
    values: [id, date, subject, bugs, age],
    text: () => [commitText(at), date, age, proofs.map((proof) => [commitText(proof.fix), proof.files])].flat(Infinity).join(" "),
    cells: () => [
      element("td", {}, element("a", { href: address({ commit: id }) }, element("code", {}, id.slice(0, 8)))),
      element("td", {}, date),
      element("td", { class: "long" }, subject),
      element("td", { class: "number" }, bugs),
      element("td", {}, age),
    ],
  };
}

function show({ at, bugs, young, proofs }) {
  const [id, date, subject, site] = data.commits[at];
  const label = element("strong", { class: bugs > 0 && "buggy" }, bugs ? "Buggy" : "Clean");
  return [
    quiet(element("code", {}, link(id, data.texts[site] + id)), " ", date),
    element("h3", {}, subject),
    element("p", { class: "verdict" }, label, bugs ? `: it brought in ${counted(bugs, "bug")}.` : ": no known fix leads back to it."),
    young > 0 && quiet("It is too young to have revealed its bugs."),
    issueCards(proofs, (proof) => ({
      "Traced to its copy": proof.traced !== at && commitLine(proof.traced),
      Files: proof.files && proof.files.split(";").map((path) => element("p", {}, path)),
      Confidence: proof.confidence.toFixed(2),
    })),
  ];
}

{
  const rows = data.rows.map(tableRow).reverse().sort((one, other) => other.bugs - one.bugs);
  const find = ({ commit }) => commit && rows.find((row) => row.id.startsWith(commit));
  explore({ commit: "", date: "", subject: "", bugs: "number", age: "" }, rows, find, show);
}
