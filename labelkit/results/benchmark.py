"""The result of `benchmark`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cpdp import COMMIT_METHODS, LEARNERS, MEASURES, METHODS
from cpdp.latex import means_table
from cpdp.measures import LOWER_IS_BETTER
from cpdp.statistics import FEWEST_PAIRS, NO_DIFFERENCE
from labelkit.datasets.tables import Table
from labelkit.prediction.benchmarking import Benchmark
from labelkit.results.base import Result
from labelkit.results.charts import Chart, box_plots, effort_curves
from labelkit.results.statistics import (
    csv_of,
    exact_csv,
    in_words,
    p_text,
    plain,
    record,
    statistics_latex,
    tests_table,
)

_SHOWN = ["F1", "AUC", "MCC", "IFA", "PII@20%", "CostEffort@20%", "Popt"]
_TESTED = ["AUC", "CostEffort@20%", "IFA"]
_FOUND = "CostEffort@20%"
_ROWS = {"file": "modules", "method": "functions", "commit": "commits"}
_MEANINGS = {
    "CostEffort@20%": "The share of defective modules found in 20% of the code.",
    "PII@20%": "The share of modules opened to inspect 20% of the code.",
    "IFA": "False alarms before the first defective module.",
    "Popt": "How close the effort curve comes to the best possible.",
    "AUC": "The chance that a defective module scores above a clean one.",
    "MCC": "The correlation of predictions and labels.",
    "F1": "The harmonic mean of precision and recall.",
}


@dataclass(kw_only=True, repr=False)
class BenchmarkResult(Benchmark, Result):
    command = "benchmark"

    @cached_property
    def means(self) -> pd.DataFrame:
        """Unweighted over releases, with a row per method."""
        return self.results.groupby("method", sort=False)[list(MEASURES)].mean()

    @property
    def reference(self) -> str:
        """The method that the overview sets against the others: the user's own, or else the first."""
        names = list(self.means.index)
        return next(
            (name for name in names if not set(name.split(":")) <= {*METHODS, *COMMIT_METHODS, *LEARNERS}),
            names[0],
        )

    def against(self, method: str) -> pd.DataFrame:
        """The comparisons of one method, each turned so that it is `first`."""
        turned = self.comparison[self.comparison["second"] == method]
        swaps = {
            "first": "second",
            "wins": "losses",
            "mean_first": "mean_second",
            "median_first": "median_second",
        }
        turned = turned.rename(columns=swaps | {new: old for old, new in swaps.items()})
        turned[["cliffs_delta", "r"]] *= -1
        turned["verdict"] = turned["verdict"].replace({"better": "worse", "worse": "better"})
        both = pd.concat([self.comparison[self.comparison["first"] == method], turned])
        return both.sort_index().reset_index(drop=True)

    @property
    def units(self) -> str:
        """What is tested one by one, and averaged over."""
        return "periods" if self.split == "time" else "projects" if self.level == "commit" else "releases"

    @property
    def setting(self) -> str:
        """What was tested and what trained, as a phrase."""
        count, projects = self.counts.releases, self.results["project"].unique()
        tested = f"{count:,} {self.units if count > 1 else self.units[:-1]}"
        if self.units != "projects":
            tested += f" of {projects[0]}" if len(projects) == 1 else f" of {len(projects):,} projects"
        if self.training:
            return f"{tested}, trained on {self.training.name}"
        if self.split == "project":
            return f"{tested}, trained on the other projects"
        labels = "their final labels" if self.hindsight else "the labels known by then"
        if 0 < len(self.hindsight) < len(projects):
            labels = "the labels known by then where dates tell"
        return f"{tested}, trained on earlier {self.units} with {labels}"

    @property
    def headline(self) -> str:
        counts, name = self.counts, self.reference
        area = self.ranks.set_index(["measure", "method"]).loc["AUC", name]
        interval = "" if pd.isna(area["low"]) else f" (95% interval {area['low']:.2f} to {area['high']:.2f})"
        sentences = [
            f"Over {self.setting} ({self.protocol} protocol), {self._finds(name)}, with an AUC of "
            f"{area['mean']:.2f}{interval}."
        ]
        if len(self.means) == 1:
            return sentences[0]
        best = self.means[self._main].idxmax()
        if self.means.loc[best, self._main] > self.means.loc[name, self._main]:
            area = "" if self._main == _FOUND else f", with an AUC of {self.means.loc[best, 'AUC']:.2f}"
            sentences.append(f"At the top, {self._finds(best)}{area}.")
        if counts.releases < FEWEST_PAIRS:
            sentences.append(f"No difference can be significant with under {FEWEST_PAIRS} {self.units}.")
        else:
            sentences.append(self._standing(name))
        return " ".join(sentences)

    @property
    def tests(self) -> Table:
        return tests_table(self.comparison, ["measure", "first", "second"])

    def own_summary(self) -> dict[str, Any]:
        return self._fields(
            "protocol", "options", "counts", "features", "training", "hindsight", "undefined", "skipped"
        )

    @property
    def summary(self) -> dict[str, Any]:
        ranks = self.ranks.pivot(index="method", columns="measure", values="rank").loc[
            self.means.index, self.measures
        ]
        return super().summary | {
            "means": {name: plain(row) for name, row in self.means.iterrows()},
            "ranks": ranks.to_dict("index"),
        }

    def overview(self) -> list[Table]:
        ranks = self.ranks.set_index(["method", "measure"])
        tested = self._taken(_TESTED)
        ranked = [
            [method, *(_ranked(ranks.loc[method, name], name) for name in tested)]
            for method in self.means.index
        ]
        tables = [
            Table.of(
                self.means[self._taken(_SHOWN)].reset_index(),
                f"Means over {self.units} ({self.protocol} protocol)",
            ),
            Table(["method", *tested], ranked, "Scott-Knott ESD rank, and 95% interval of the mean"),
        ][: 1 + (self.counts.releases > 1)]
        compared = self.against(self.reference)
        rows = [
            [name, row.second, record(row), p_text(row.p_adjusted), row.cliffs_delta, row.r, row.verdict]
            for name in tested
            for row in compared[compared["measure"] == name].itertuples()
        ]
        if rows:
            columns = ["measure", "against", "win/tie/loss", "p", "delta", "r", "verdict"]
            tables.append(Table(columns, rows, f"{self.reference} against each other method"))
        return tables

    def charts(self) -> list[Chart]:
        methods = list(self.means.index)
        found = self.curves.groupby(["method", "effort"])["found"].mean()
        charts = []
        if len(found):
            points = {name: list(found[name].items()) for name in methods}
            curves = effort_curves(points, f"Defective {_ROWS[self.level]} found", 0.2)
            caption = f"Means over {self.units}. A random order follows the diagonal."
            charts.append(Chart("Effort curves", caption, curves))
        by_method = self.results.groupby("method")
        for measure in self._taken(_MEANINGS):
            samples = {name: by_method.get_group(name)[measure].astype(float).tolist() for name in methods}
            caption = f"{_MEANINGS[measure]} {'Lower' if measure in LOWER_IS_BETTER else 'Higher'} is better."
            charts.append(Chart(f"{measure} by method", caption, box_plots(samples, measure)))
        return charts

    def files(self) -> Iterator[tuple[str, bytes]]:
        yield "results.csv", csv_of(self.results)
        if self.options["seeds"] != 1:
            yield "runs.csv", csv_of(self.runs)
        yield "ranks.csv", csv_of(self.ranks)
        yield "predictions.csv", exact_csv(self.predictions)
        yield "comparison.csv", csv_of(self.comparison.assign(protocol=self.protocol))
        setting = f"{self.project}, {self.protocol} protocol"
        means = means_table(self.ranks, self._taken(_SHOWN), f"Means over {self.setting} ({setting}).")
        yield "means.tex", means.encode("utf-8", "backslashreplace")
        keys = ["measure", "first", "second"]
        tests = statistics_latex(self.comparison, keys, f"Methods compared ({setting}).")
        yield "comparison.tex", f"{means}\n{tests}".encode("utf-8", "backslashreplace")

    @property
    def _main(self) -> str:
        return _FOUND if _FOUND in self.measures else "AUC"

    def _taken(self, measures: Iterable[str]) -> list[str]:
        return [name for name in measures if name in self.measures]

    def _finds(self, method: str) -> str:
        means, rows = self.means.loc[method], _ROWS[self.level]
        if self._main != _FOUND:
            found, flagged = means["recall"], means["inspect"]
            return f"{method} finds {found:.0%} of the defective {rows} by flagging {flagged:.0%}"
        code = "changed lines" if self.level == "commit" else "code"
        return (
            f"{method} finds {means[_FOUND]:.0%} of the defective {rows} in 20% of the {code}, by opening "
            f"{means['PII@20%']:.0%} of the {rows}, after {means['IFA']:.1f} initial false alarms"
        )

    def _standing(self, method: str) -> str:
        compared = self.against(method)
        compared = compared[compared["measure"] == self._main]
        wordings = {"better": "significantly more than", "worse": "significantly fewer than"}
        wordings[NO_DIFFERENCE] = "not significantly more or fewer than"
        if self._main != _FOUND:
            wordings = {
                key: text.replace("more", "higher").replace("fewer", "lower")
                for key, text in wordings.items()
            }
        parts = [
            f"{wording} {in_words(others)}"
            for verdict, wording in wordings.items()
            if (others := list(compared.loc[compared["verdict"] == verdict, "second"]))
        ]
        subject = f"Within that budget {method} finds" if self._main == _FOUND else f"The AUC of {method} is"
        return f"{subject} {'; '.join(parts)}."


def _ranked(row: pd.Series, measure: str) -> str:
    decimals = 1 if measure == "IFA" else 3
    return (
        ""
        if pd.isna(row["rank"])
        else f"{row['rank']:.0f}  [{row['low']:.{decimals}f}, {row['high']:.{decimals}f}]"
    )
