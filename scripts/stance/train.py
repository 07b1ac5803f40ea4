#!/usr/bin/env python3
"""Trains the classifier of stance, or scores the built binary on the messages that training never sees."""

import argparse
import json
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import tomllib
from corpus import Json
from labels import Message, load
from sklearn.feature_extraction import DictVectorizer  # type: ignore
from sklearn.linear_model import LogisticRegression  # type: ignore

ROOT = Path(__file__).resolve().parents[2]
WEIGHTS = ROOT / "provtrace/src/kinds/stance/weights.tsv"
FIXTURES = ROOT / "fixtures/claims"

# These were chosen by cross-validation on the training part, with whole repositories held out.
INVERSE_PENALTY = 0.1
THRESHOLD = 0.5
DOUBTFUL_WEIGHT, NEEDLESS_WEIGHT, TAKEN_WEIGHT, FIXTURE_WEIGHT = 0.3, 0.5, 0.3, 6.0
# A cue that fewer owners of repositories show is a habit or a name of theirs.
FEWEST_OWNERS = 3
# In log-odds. Smaller weights change next to nothing, and would double the table.
LEAST_WEIGHT = 0.025

Feature = tuple[str, str]


@dataclass(frozen=True)
class Example:
    owner: str
    features: list[Feature]
    is_asserted: bool
    weight: float


def answers(binary: Path, texts: list[str]) -> list[Json]:
    def answer(text: str) -> Json:
        command = [str(binary), "claims", "--text", "-", "--candidates", "--format", "json"]
        return dict(json.loads(subprocess.check_output(command, input=text.encode())))

    with ThreadPoolExecutor() as pool:
        return list(pool.map(answer, texts))


def examples(message: Message, answer: Json) -> Iterator[Example]:
    owner = message.source.split("/")[0]
    guesses = [(it["kind"], it["spans"]) for it in answer["candidates"] if not it["is_taken"]]
    by_rules = [claim for claim in answer["claims"] if (claim["kind"], claim["spans"]) not in guesses]
    # A guess is worth making only where the rules fell short.
    missed = [label for label in message.labels if not any(map(label.is_found_by, by_rules))]
    for candidate in answer["candidates"]:
        found = [
            label for label in (message.labels if candidate["is_taken"] else missed) if label.is_found_by(candidate)
        ]
        if found:
            weight = 1 if any(label.is_sure for label in found) else DOUBTFUL_WEIGHT
        elif any(label.is_touched_by(candidate) for label in message.labels):
            weight = NEEDLESS_WEIGHT
        else:
            weight = 1
        yield Example(owner, features(candidate), bool(found), weight * (TAKEN_WEIGHT if candidate["is_taken"] else 1))


def fixture_examples(binary: Path) -> Iterator[Example]:
    """The project's own short messages, with the words that their claims should mark. Real ones are less plain."""
    wanted: dict[str, list[str]] = {text: [] for text in tomllib.loads((FIXTURES / "none.toml").read_text())}
    for snapshot in sorted(FIXTURES.glob("*.snap")):
        for text, rows in re.findall(r"^(.+)\n((?: {4}\w+: .*\n)*)", snapshot.read_text().split("---\n", 2)[2], re.M):
            wanted[text.replace("⏎", "\n")] = [row.strip().replace("⏎", "\n") for row in rows.splitlines()]
    for rows, answer in zip(wanted.values(), answers(binary, list(wanted)), strict=True):
        for it in (it for it in answer["candidates"] if not it["is_taken"]):
            yield Example(FIXTURES.name, features(it), f"{it['kind']}: {it['quote']}" in rows, FIXTURE_WEIGHT)


def features(candidate: Json) -> list[Feature]:
    # What the rules took still teaches. This cue soaks up what is special about it, and is not exported.
    cues = candidate["cues"] + ["taken"] * candidate["is_taken"]
    return [(kind, cue) for kind in (candidate["kind"], "*") for cue in cues]


def fit(data: list[Example]) -> dict[Feature, int]:
    """Weights in hundredths of a log-odd. The cue `any`, which every anchor has, holds the bias."""
    owners: defaultdict[Feature, set[str]] = defaultdict(set)
    for example in data:
        for feature in example.features:
            owners[feature].add(example.owner)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {it: 1 for it in example.features if len(owners[it]) >= FEWEST_OWNERS} for example in data
    )
    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
    model.fit(matrix, [it.is_asserted for it in data], sample_weight=[it.weight for it in data])
    weights: dict[Feature, float] = dict(zip(vectorizer.feature_names_, model.coef_[0], strict=True))
    weights["*", "any"] += model.intercept_[0] - THRESHOLD
    return {key: round(100 * it) for key, it in weights.items() if abs(it) >= LEAST_WEIGHT and key[1] != "taken"}


def train(binary: Path, clones: Path) -> None:
    messages = load("train", clones)
    pairs = zip(messages, answers(binary, [it.text for it in messages]), strict=True)
    weights = fit([it for pair in pairs for it in examples(*pair)] + list(fixture_examples(binary)))
    WEIGHTS.write_text("".join(f"{kind}\t{cue}\t{weight}\n" for (kind, cue), weight in sorted(weights.items())))
    print(f"{len(weights)} weights from {len(messages)} messages")


def score(binary: Path, clones: Path) -> None:
    messages = load("test", clones)
    wanted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    made = touching = agreeing = 0
    for message, answer in zip(messages, answers(binary, [it.text for it in messages]), strict=True):
        for label in (label for label in message.labels if label.is_sure):
            wanted[label.kinds[0]] += 1
            found[label.kinds[0]] += any(map(label.is_found_by, answer["claims"]))
        for claim in answer["claims"]:
            made += 1
            touching += any(label.is_touched_by(claim) for label in message.labels)
            agreeing += any(label.is_found_by(claim) for label in message.labels)
    print(", ".join(f"{kind} {found[kind]}/{count}" for kind, count in wanted.most_common()))
    print(f"{len(messages)} messages: {found.total() / wanted.total():.3f} of {wanted.total()} labels found")
    print(f"{made} claims: {touching / made:.3f} on labelled words, {agreeing / made:.3f} of the label's kind too")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["train", "score"])
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/provtrace")
    parser.add_argument("--clones", type=Path, default=ROOT / "target/stance", help="where the repositories are kept")
    args = parser.parse_args()
    (train if args.job == "train" else score)(args.bin, args.clones)
