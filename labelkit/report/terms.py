"""What the names in a report mean. A section explains those that its tables and figures use."""

LABELLERS = {
    "content": "A module is buggy while its code holds a fault that some fix mended.",
    "szz": "A module is buggy in the releases dated between a bug's introducing commit and its fix.",
    "time-window": "A module is buggy if a fix touched it within a set time after the release.",
    "affected-version": "A module is buggy in the release that its fix's issue names as affected.",
}
CAUSES = {
    "rollback": "The module was changed and changed back, or deleted and restored.",
    "branch": "A fix reached one release's line of history and not the other's.",
    "non-code-change": "The fix or origin changed only comments or layout here.",
    "mixed-purpose-fix": "A fix of several files only refactored this one, or its imports.",
    "time-window": "The fix fell inside one release's window and outside the other's.",
    "affected-version": "The issue's affected versions were ignored, missing or wrong.",
    "dormant": "The bug was in the clean release too, and came to light only later.",
    "unexplained": "No cause is given without evidence. The bug may lie outside this code.",
}
_METHODS = {
    "triage": "labelkit's own: a logistic model on ranks within a release, which then fills the budget.",
    "easc": "Naive Bayes; modules called defective come first, by probability per line (Ni et al.).",
    "manual-down": "No training: the largest modules first.",
    "manual-up": "No training: the smallest modules first.",
    "tuned-manual-up": "Naive Bayes; modules called defective come first, from the smallest up.",
    "camargo-cruz09": "A decision tree, with the medians of training and target aligned.",
    "turhan09": "A decision tree, trained on the rows nearest to the target's.",
    "watanabe08": "A decision tree, with each training release scaled to the target's means.",
    "menzies11": "A random forest for each cluster of similar rows.",
    "nb": "Gaussian naive Bayes.",
    "lr": "Logistic regression.",
    "rf": "A random forest.",
    "svm": "A support vector machine with a Gaussian kernel.",
    "mlp": "A neural network with one hidden layer.",
    "c45": "A C4.5 decision tree.",
    "rbf": "A network of radial basis functions.",
    "adt": "An alternating decision tree.",
}
_COLUMNS = {
    "inconsistent": "The same code has the opposite label in another release.",
    "groups": "A group is one module's rows that have the same code and different labels.",
    "unknown": "Rows whose code was not found, and so could not be compared.",
    "young": "Too recent to have revealed its bugs, so it looks cleaner than it is.",
    "MCC": "Matthews' correlation: 1 is full agreement, and 0 no more than chance.",
    "win/tie/loss": "On how many releases the first did better, the same and worse.",
}
TERMS = CAUSES | LABELLERS | _METHODS | _COLUMNS
"""A labeller's name is also that of the cause which lies in its rule."""
