"""The default classifier on seven tables that played no part in choosing its defaults.

    python experiments/fresh_tables.py

Writes results/fresh_tables.md in about three minutes on one core. The tables come with R's package modeldata
(Debian's r-cran-modeldata), so Rscript must be on the path.

They were listed before any was scored. Keep it so: choose no default on them, and drop none.
"""

import io
import subprocess

import numpy as np
import pandas as pd
from common import MACHINE, parse_arguments, table, write_report
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from brian_caputron import CaputronClassifier

# The label's column, the question, and the source that modeldata gives
TABLES = {
    "ad_data": ("Class", "Is a patient cognitively impaired?", "Craig-Schapiro et al. (2011)"),
    "cells": ("class", "Was a cell's image well segmented?", "Hill, LaPan, Li and Haney (2007)"),
    "credit_data": ("Status", "Is a credit good?", "Lluís A. Belanche Muñoz, by way of Gaston Sanchez"),
    "hpc_data": ("class", "How long does a computing job run?", "Kuhn and Johnson (2013)"),
    "pd_speech": ("class", "Has a speaker Parkinson's disease?", "Sakar et al. (2019)"),
    "penguins": ("species", "Which species is a penguin?", "Gorman, Williams and Fraser (2014)"),
    "stackoverflow": ("Remote", "Does a developer work remotely?", "Stack Overflow, by way of Julia Silge"),
}
NO_FEATURE = {"cells": ["case"]}  # its authors' split into training and test rows
QUICK_ROWS = 150


def in_r(expression):
    return subprocess.run(["Rscript", "-e", expression], check=True, stdout=subprocess.PIPE).stdout.decode()


def read(name, quick):
    rows = pd.read_csv(io.StringIO(in_r(f"write.csv(modeldata::{name}, row.names=FALSE)")))
    if quick:
        rows = rows.sample(QUICK_ROWS, random_state=0)
    label = TABLES[name][0]
    return rows.drop(columns=[label, *NO_FEATURE.get(name, [])]), rows[label]


def prepared(model):
    """What the rivals need and the Caputron does itself. It is fitted within each fold."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    words = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=words
    )
    return make_pipeline(columns, model)


MODELS = {
    "Caputron": CaputronClassifier(random_state=0),
    "`SVC`": prepared(SVC()),
    "Random forest": prepared(RandomForestClassifier(random_state=0)),
    "Always the largest class": DummyClassifier(),
}


def measure(X, y, quick):
    folds = RepeatedStratifiedKFold(n_splits=2 if quick else 5, n_repeats=1 if quick else 2, random_state=0)
    scoring = ("accuracy", "balanced_accuracy")
    return [
        cross_validate(own, X, y, cv=folds, scoring=scoring, error_score="raise") for own in MODELS.values()
    ]


def scores(results, key):
    means = 100 * np.array([[own[key].mean() for own in models] for models in results.values()])
    rows = [[f"`{name}`", *(f"{mean:.1f}" for mean in row)] for name, row in zip(results, means, strict=True)]
    return table(["", *MODELS], [*rows, ["Mean", *(f"**{mean:.1f}**" for mean in means.mean(axis=0))]])


def main():
    arguments = parse_arguments(__doc__)
    tables = {name: read(name, arguments.quick) for name in TABLES}
    results = {name: measure(X, y, arguments.quick) for name, (X, y) in tables.items()}
    about = [
        [f"`{name}`", f"{len(y):,}", X.shape[1], y.nunique(), *TABLES[name][1:]]
        for name, (X, y) in tables.items()
    ]
    version = in_r('cat(format(packageVersion("modeldata")))')
    write_report(
        arguments.out / "fresh_tables.md",
        "# Fresh tables",
        f"Written by `python experiments/fresh_tables.py`, with {MACHINE}.",
        "These tables played no part in choosing the defaults of `CaputronClassifier`. They were listed "
        "before any was scored, and none was dropped. No model is tuned, and all get the same folds: five "
        "stratified ones, drawn twice.",
        "The Caputron takes each table as it is. For the rivals, a missing number becomes the median and is "
        "flagged, numbers are standardised, and each category gets a column.",
        "## Accuracy",
        "The share of held-out rows that get the right label, in %.",
        scores(results, "test_accuracy"),
        "## Balanced accuracy",
        "The mean of the classes' accuracies, in %, so a rare class counts as much as a common one.",
        scores(results, "test_balanced_accuracy"),
        "## The data",
        f"All come from Max Kuhn's R package modeldata {version}.",
        table(["", "Rows", "Columns", "Classes", "Question", "By"], about),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
