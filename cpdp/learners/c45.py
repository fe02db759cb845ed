"""C4.5 (Quinlan, 1993 and 1996) for numeric features and two classes.

The tree grows a whole level at a time, so that numpy does the work.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from math import sqrt
from statistics import NormalDist

import numpy as np
from scipy.special import xlogy

from cpdp.learners.classifiers import BinaryClassifier

# Far deeper than a tree on real metrics gets. Pruning recurses, and must stay within Python's stack.
_DEEPEST = 250
_EPSILON = 1e-6
# The simpler tree wins unless the other is expected to save this many errors.
_MARGIN = 0.1


@dataclass(slots=True, eq=False)
class Node:
    """Rows whose `feature` is at most `threshold` go to the first child. A leaf has no children."""

    size: int
    positives: int
    feature: int = 0
    threshold: float = 0.0
    children: tuple["Node", ...] = ()

    def split(self, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        is_low = columns[self.feature][rows] <= self.threshold
        return rows[is_low], rows[~is_low]

    def route(self, columns: np.ndarray, rows: np.ndarray) -> Iterator[tuple["Node", np.ndarray]]:
        """Each leaf that any of these rows reach, with those rows."""
        waiting = [(self, rows)]
        while waiting:
            node, rows = waiting.pop()
            if len(rows) and node.children:
                waiting += zip(node.children, node.split(columns, rows), strict=True)
            elif len(rows):
                yield node, rows


def grow(columns: np.ndarray, labels: np.ndarray, min_leaf: int) -> Node:
    """The unpruned tree. `columns` has a row for each feature."""
    splitter = _Splitter(columns, labels, min_leaf)
    root = Node(len(labels), int(labels.sum()))
    level, rows, node_of = [root], np.arange(len(labels)), np.zeros(len(labels), dtype=int)
    for _ in range(_DEEPEST):
        if not level:
            break
        splits, features, thresholds = splitter.best_splits(rows, node_of)
        rows, node_of = rows[splits[node_of]], node_of[splits[node_of]]
        child_of = 2 * node_of + (columns[features[node_of], rows] > thresholds[node_of])
        sizes = np.bincount(child_of, minlength=2 * len(level))
        positives = np.bincount(child_of[labels[rows]], minlength=2 * len(level))
        children = list(map(Node, sizes.tolist(), positives.tolist()))
        for index in np.flatnonzero(splits).tolist():
            node = level[index]
            node.feature, node.threshold = int(features[index]), float(thresholds[index])
            node.children = tuple(children[2 * index : 2 * index + 2])
        is_open = (sizes >= 2 * min_leaf) & (positives > 0) & (positives < sizes)
        level = [children[index] for index in np.flatnonzero(is_open)]
        rows, node_of = rows[is_open[child_of]], (is_open.cumsum() - 1)[child_of[is_open[child_of]]]
    return root


class _Splitter:
    def __init__(self, columns: np.ndarray, labels: np.ndarray, min_leaf: int) -> None:
        self._labels, self._min_leaf = labels, min_leaf
        self._values, codes = zip(
            *(np.unique(column, return_inverse=True) for column in columns), strict=True
        )
        self._code_bits = max(map(len, self._values)).bit_length()
        # A key holds, from its high bits down, a row's node, the rank of its value, and its label.
        key_bits = len(labels).bit_length() + self._code_bits + 1
        self._keys = (2 * np.array(codes) + labels).astype(np.uint32 if key_bits <= 32 else np.uint64)
        counts = np.arange(len(labels) + 1)
        self._n_log_n = xlogy(counts, counts) / np.log(2)

    def best_splits(self, rows: np.ndarray, node_of: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each node of a level: whether to split it, on which feature, and at which value."""
        keys = self._keys.take(rows, axis=1)
        keys |= node_of.astype(keys.dtype) << (self._code_bits + 1)
        keys.sort(axis=1)
        sizes = np.bincount(node_of)
        positives = np.bincount(node_of[self._labels[rows]], minlength=len(sizes))
        gains, low_sizes = self._best_cuts(keys, sizes, positives)

        useful = gains > _EPSILON
        average = (gains * useful).sum(axis=0) / useful.sum(axis=0).clip(min=1)
        ratios = gains * sizes / self._bits(sizes, low_sizes)
        features = _first_best(np.where(useful & (gains >= average - 1e-3), ratios, 0))
        splits = useful.sum(axis=0) > 0

        last_low = sizes.cumsum() - sizes + low_sizes[features, np.arange(len(sizes))] - 1
        around = keys[features[:, None], last_low[:, None] + [0, 1]] >> 1 & (1 << self._code_bits) - 1
        thresholds = np.zeros(len(sizes))
        for feature in np.unique(features[splits]):
            chosen = splits & (features == feature)
            thresholds[chosen] = self._thresholds(self._values[feature], around[chosen])
        return splits, features, thresholds

    def _best_cuts(
        self, keys: np.ndarray, sizes: np.ndarray, positives: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """By feature and node: the best information gain, less its cost, and the rows below that cut."""
        node_at = np.repeat(np.arange(len(sizes)), sizes)
        low_at = np.arange(len(node_at)) - (sizes.cumsum() - sizes)[node_at] + 1
        least = np.clip(sizes / 20, self._min_leaf, max(25, self._min_leaf))[node_at]
        allowed = (low_at >= least) & (sizes[node_at] - low_at >= least)
        is_cut = (keys[:, :-1] ^ keys[:, 1:] > 1) & allowed[:-1]
        feature, position = np.divmod(np.flatnonzero(is_cut), is_cut.shape[1])

        node, low = node_at[position], low_at[position]
        running = (keys & 1).cumsum(axis=1, dtype=np.int32)
        low_positives = running[feature, position] - (positives.cumsum() - positives)[node]
        bits = self._bits(low, low_positives) + self._bits(sizes[node] - low, positives[node] - low_positives)

        gains, low_sizes = np.zeros((len(keys), len(sizes))), np.ones((len(keys), len(sizes)), dtype=int)
        starts = np.flatnonzero(np.diff(feature * len(sizes) + node, prepend=-1))
        if len(starts):
            tried = np.diff(starts, append=len(bits))
            fewest = np.minimum.reduceat(bits, starts)
            at_fewest = np.flatnonzero(bits <= np.repeat(fewest + _EPSILON, tried))
            feature, node = feature[starts], node[starts]
            # Quinlan (1996) charges a numeric feature for the choice among its cuts.
            saved = self._bits(sizes, positives)[node] - fewest - np.log2(tried)
            gains[feature, node] = saved / sizes[node]
            low_sizes[feature, node] = low[at_fewest[np.searchsorted(at_fewest, starts)]]
        return gains, low_sizes

    def _bits(self, total: np.ndarray, part: np.ndarray) -> np.ndarray:
        """The entropy of a division in two, times its total."""
        return self._n_log_n[total] - self._n_log_n[part] - self._n_log_n[total - part]

    @staticmethod
    def _thresholds(values: np.ndarray, around: np.ndarray) -> np.ndarray:
        """The largest value in all the training data that is not past the middle of each gap."""
        below, above = around.T
        middle = np.searchsorted(values, values[below] / 2 + values[above] / 2, side="right") - 1
        return values[np.minimum(middle, above.astype(int) - 1)]


def _first_best(ratios: np.ndarray) -> np.ndarray:
    """The first feature among those that differ from the best by no more than rounding."""
    return (ratios >= ratios.max(axis=0) * (1 - 1e-9)).argmax(axis=0)


class Pruner:
    def __init__(self, columns: np.ndarray, labels: np.ndarray, confidence: float) -> None:
        self._columns, self._labels, self._confidence = columns, labels, confidence
        self._deviations = NormalDist().inv_cdf(1 - confidence)
        self._leaf_errors = cache(self._pessimistic_errors)

    def prune(self, root: Node) -> None:
        _collapse(root)
        self._prune(root, np.arange(len(self._labels)))

    def _prune(self, node: Node, rows: np.ndarray) -> float:
        """Prune below `node`, which these rows reach, and give the errors expected of what is left."""
        node.size, node.positives = len(rows), int(np.count_nonzero(self._labels[rows]))
        as_leaf = self._leaf_errors(node.size, node.positives)
        if not node.children:
            return as_leaf
        parts = node.split(self._columns, rows)
        errors = [self._prune(node.children[0], parts[0]), self._prune(node.children[1], parts[1])]
        larger = int(len(parts[1]) >= len(parts[0]))
        branch = node.children[larger]
        as_branch = errors[larger] + self._added_errors(branch, parts[1 - larger])
        if as_leaf <= min(sum(errors), as_branch) + _MARGIN:
            node.children = ()
            return as_leaf
        if as_branch <= sum(errors) + _MARGIN:
            node.feature, node.threshold, node.children = branch.feature, branch.threshold, branch.children
            return self._prune(node, rows)
        return sum(errors)

    def _added_errors(self, branch: Node, rows: np.ndarray) -> float:
        """How many more errors `branch` should make if it took these rows as well."""
        added = 0.0
        for leaf, reached in branch.route(self._columns, rows):
            positives = leaf.positives + int(np.count_nonzero(self._labels[reached]))
            added += self._leaf_errors(leaf.size + len(reached), positives)
            added -= self._leaf_errors(leaf.size, leaf.positives)
        return added

    def _pessimistic_errors(self, size: int, positives: int) -> float:
        """The upper confidence limit of a leaf's errors."""
        errors = min(positives, size - positives)
        if errors == 0:
            return size * (1 - self._confidence ** (1 / size))
        rate, squared = (errors + 0.5) / size, self._deviations**2
        spread = sqrt(squared * (rate * (1 - rate) / size + squared / (4 * size**2)))
        return size * (rate + squared / (2 * size) + spread) / (1 + squared / size)


def _collapse(node: Node) -> int:
    """Cut off each subtree that fits the training rows no better than a leaf, and count its errors."""
    as_leaf = min(node.positives, node.size - node.positives)
    if node.children and (as_tree := _collapse(node.children[0]) + _collapse(node.children[1])) < as_leaf:
        return as_tree
    node.children = ()
    return as_leaf


class C45(BinaryClassifier):
    """Splits by gain ratio, then prunes by pessimistic error, with subtree raising.

    A row's probability is the share of positive training rows in its leaf.
    """

    def __init__(self, min_leaf: int = 2, confidence: float = 0.25) -> None:
        self.min_leaf = min_leaf
        self.confidence = confidence

    def _fit(self, features: np.ndarray, labels: np.ndarray) -> None:
        columns = np.ascontiguousarray(features.T)
        self.tree_ = grow(columns, labels, self.min_leaf)
        Pruner(columns, labels, self.confidence).prune(self.tree_)

    def _probability(self, features: np.ndarray) -> np.ndarray:
        probability = np.empty(len(features))
        for leaf, rows in self.tree_.route(features.T, np.arange(len(features))):
            probability[rows] = leaf.positives / leaf.size
        return probability
