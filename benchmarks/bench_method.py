"""The audit's method against four tuned peers, on public studies and the same splits.

The peers run twice: on the values that the method prepares in each split, and on the log (unless
values are negative) with training medians in the gaps, as standard scores. Every classifier weighs
the classes equally. It takes about half an hour.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import msnb
from benchmarks import public
from benchmarks.harness import MISSED
from msnb.audit._method import PrepareTable
from msnb.metrics import balanced_error
from msnb.splits import holdout_splits
from msnb.validation import compare_classifiers

N_SPLITS = 12
R_PEERS = """
suppressMessages({library(glmnet); library(pls)})
size <- scan("size", quiet = TRUE); y <- scan("y", quiet = TRUE) + 1; K <- max(y)
answers <- function(split) {
  X <- matrix(readBin(paste0("X", split), "double", 2 * prod(size[1:2])), size[1])
  train <- scan(paste0("train", split), quiet = TRUE) + 1
  a <- X[train, ]; b <- X[-train, ]; z <- y[train]; shares <- tabulate(z, K) / length(z)
  set.seed(split); fold <- integer(length(z))
  fold[order(z, runif(length(z)))] <- rep_len(1:5, length(z))
  net <- suppressWarnings(cv.glmnet(a, factor(z), weights = 1 / shares[z], alpha = 0.5,
    foldid = fold, nlambda = 30, family = if (K == 2) "binomial" else "multinomial"))
  Y <- diag(K)[z, ]; most <- min(max(10, K + 5), floor(length(z) * 0.8) - 2)
  fit <- plsr(Y ~ a, ncomp = most, method = "simpls", validation = "CV",
    segments = unname(split(seq_along(z), fold)))
  pick <- function(scores) max.col(sweep(scores, 2, shares), "first")
  errors <- sapply(1:most, function(k) mean(tapply(pick(fit$validation$pred[, , k]) != z, z, mean)))
  c(as.integer(predict(net, b, s = "lambda.min", type = "class")),
    pick(predict(fit, b, ncomp = which.min(errors))[, , 1]))
}
for (split in seq_len(size[3]) - 1) cat(answers(split) - 1, "\\n")
"""


def large_classes(data):
    sizes = data.class_table()["samples"]
    return data.select(classes=sizes.index[sizes >= 6].tolist())


def as_the_method_prepares(X, train):
    return PrepareTable().fit(X[train]).transform(X)


def only_logged(X, train):
    if np.nanmin(X) >= 0:
        X = np.log(np.where(X > 0, X, np.nan))
    steps = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    return steps.fit(X[train]).transform(X)


def svm(Z, codes, new):
    return SVC(kernel="linear", class_weight="balanced").fit(Z, codes).predict(new)


def forest(Z, codes, new):
    votes = RandomForestClassifier(200, random_state=0).fit(Z, codes).predict_proba(new)
    return (votes / np.bincount(codes)).argmax(axis=1)


def peer_errors(X, codes, splits, prepare):
    in_python = {"Linear SVM": svm, "Forest": forest}
    answers = {name: [] for name in in_python}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "size", [*X.shape, len(splits)])
        np.savetxt(folder / "y", codes)
        for number, (train, test) in enumerate(splits):
            Z = prepare(X, train)
            Z.T.tofile(folder / f"X{number}")
            np.savetxt(folder / f"train{number}", train)
            for peer, classify in in_python.items():
                answers[peer].append(classify(Z[train], codes[train], Z[test]))
        (folder / "peers.R").write_text(R_PEERS)
        lines = subprocess.check_output(["Rscript", "peers.R"], cwd=folder, text=True).splitlines()
    from_r = [np.array(line.split(), dtype=int).reshape(2, -1) for line in lines]
    answers["`cv.glmnet`"], answers["Tuned PLS-DA"] = zip(*from_r, strict=True)
    truths = [codes[test] for _, test in splits]
    return {peer: np.mean(list(map(balanced_error, own, truths))) for peer, own in answers.items()}


def errors_of(data):
    codes = np.unique(data.y, return_inverse=True)[1]
    splits = holdout_splits(codes, None, N_SPLITS)
    ours = compare_classifiers(data, msnb.audit.method(data), None, splits=splits, n_jobs=1).best
    errors = {("msnb", "The method's"): ours.balanced_error}
    for title, prepare in [("The method's", as_the_method_prepares), ("Log", only_logged)]:
        found = peer_errors(data.X, codes, splits, prepare)
        errors |= {(peer, title): error for peer, error in found.items()}
    return errors


def run():
    studies = [large_classes(data) for data in public.studies()]
    errors = 100 * pd.DataFrame(Parallel(-1)(delayed(errors_of)(data) for data in studies))
    # In these the classes differ in overall intensity, which the method normalises away.
    is_nutt = np.array([data.name.startswith("nutt") for data in studies])
    ours = errors.iloc[:, 0]
    for (name, preparation), own in errors.items():
        lead = (own - ours).mean()
        yield {
            "Classifier": name,
            "Preparation": preparation,
            f"Mean balanced error, {len(studies)} studies": f"{own.mean():.1f}%",
            "msnb's lead (goal: 1 point)": ""
            if name == "msnb"
            else f"{lead:.1f}" + MISSED * bool(lead < 1),
            "Without Nutt's three": f"{own[~is_nutt].mean():.1f}%",
        }
