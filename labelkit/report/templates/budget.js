// The order of review at any budget, by the rule of prediction/ranking.py. report/ranking.py packs the data.
{
  const box = document.querySelector(".budget");
  const data = JSON.parse(box.querySelector("script").textContent);
  const [slider, lines] = box.querySelectorAll(".control input");
  const [ofFunctions, hasProbability] = [data.noun === "function", data.rows[0][4] !== null];
  const percent = (share) => `${+(100 * share).toFixed(1)}%`;
  // The place and the reasons share one cell on the page, and have columns of their own when it is saved.
  const columns = {
    rank: "number", ...(ofFunctions ? { function: "", lines: "unseen", module: "unseen" } : { module: "" }),
    ...(hasProbability && { probability: "number" }), loc: "number", "code read": "number", "in budget": "", why: "unseen",
  };
  // They come in the order of their worth per line.
  const rows = data.rows.map(([module, name, span, loc, probability, likeliness, why]) => ({
    module: data.texts[module], name, span, loc, probability, likeliness, why: data.texts[why],
    text() {
      return [this.module, this.name, this.why].join(" ");
    },
    get values() {
      return [
        this.rank, ...(ofFunctions ? [name, span] : []), this.module, ...(hasProbability ? [probability] : []),
        loc, percent(this.spent / data.effort), this.fits ? "yes" : "no", this.why,
      ];
    },
    draw() {
      const cells = Object.entries(columns).map(([column, kind], at) => {
        if (kind === "unseen") return null;
        if (column !== "function" && column !== "module") return element("td", { class: kind }, column === "probability" ? probability.toFixed(3) : this.values[at]);
        const cell = ofFunctions ? element("td", { class: "module" }, element("span", {}, `${this.module}:${span}`), name) : moduleCell(this.module);
        cell.append(element("p", {}, this.why));
        return cell;
      });
      return element("tr", { class: !this.fits && "beyond" }, cells);
    },
  }));
  const replaceRows = makeTable(box.querySelector(".table"), [], columns);

  function spend(budget) {
    let spent = 0;
    const chosen = rows.filter((row) => (spent += row.loc + 1) <= budget);
    const order = [...chosen.sort((one, other) => one.likeliness - other.likeliness), ...rows.slice(chosen.length)];
    order.sort((one, other) => !one.loc - !other.loc);
    spent = 0;
    order.forEach((row, at) => Object.assign(row, { rank: at + 1, spent: (spent += row.loc + 1), fits: spent <= budget }));
    replaceRows(order);
    const within = order.filter((row) => row.fits);
    const share = percent(Math.min(1, budget / data.effort));
    const loc = counted(within.reduce((sum, row) => sum + row.loc, 0), "line");
    const isCut = rows.length < data.ranked && within.length === rows.length;
    box.querySelector("[role=status]").textContent = isCut
      ? `This page holds only ${counted(rows.length, data.noun)}. For this budget, run predict with --budget ${budget}.`
      : `${share} of the code buys ${number(within.length)} of the ${counted(data.ranked, data.noun)}, with ${loc}.`;
    slider.value = (100 * budget) / data.effort;
    slider.setAttribute("aria-valuetext", share);
  }

  const follow = () => lines.valueAsNumber >= 0 && spend(Math.floor(lines.valueAsNumber));
  slider.addEventListener("input", () => {
    lines.value = Math.floor((slider.value * data.effort) / 100);
    follow();
  });
  lines.addEventListener("input", follow);
  window.addEventListener("pageshow", () => setTimeout(follow));
  lines.value = data.budget;
  follow();
}
