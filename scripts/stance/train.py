#!/usr/bin/env python3
"""Trains or cross-validates the classifier of stance, or scores the built binary on unseen messages."""

import argparse
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import tomllib
from corpus import Json
from labels import Message, accuracy, load
from sklearn.feature_extraction import DictVectorizer  # type: ignore
from sklearn.linear_model import LogisticRegression  # type: ignore

ROOT = Path(__file__).resolve().parents[2]
WEIGHTS = ROOT / "provtrace/src/kinds/stance/weights.tsv"
FIXTURES = ROOT / "fixtures/claims"

# Compare other values with `validate`.
INVERSE_PENALTY = 0.1
THRESHOLD = 0.5
DOUBTFUL_WEIGHT, NEEDLESS_WEIGHT, TAKEN_WEIGHT, FIXTURE_WEIGHT = 0.3, 0.5, 0.3, 6.0
# A cue that fewer owners of repositories show is a habit or a name of theirs.
FEWEST_OWNERS = 3
FOLDS = 5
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


def claims_by_rules(answer: Json) -> list[Json]:
    guesses = [(it["kind"], it["spans"]) for it in answer["candidates"] if not it["is_taken"]]
    return [claim for claim in answer["claims"] if (claim["kind"], claim["spans"]) not in guesses]


def examples(message: Message, answer: Json) -> Iterator[Example]:
    by_rules = claims_by_rules(answer)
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
        yield Example(
            message.owner, features(candidate), bool(found), weight * (TAKEN_WEIGHT if candidate["is_taken"] else 1)
        )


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


def validate(binary: Path, clones: Path) -> None:
    """Unlike the binary, it keeps rival guesses at one anchor, so it is a little harsher."""
    messages = load("train", clones)
    pairs = list(zip(messages, answers(binary, [it.text for it in messages]), strict=True))
    data, own = [it for pair in pairs for it in examples(*pair)], list(fixture_examples(binary))
    owners = sorted({it.owner for it in messages})
    for fold in range(FOLDS):
        held_out = owners[fold::FOLDS]
        weights = fit([it for it in data if it.owner not in held_out] + own)
        for candidate in (it for message, answer in pairs if message.owner in held_out for it in answer["candidates"]):
            candidate["odds"] = sum(weights.get(it, 0) for it in features(candidate)) / 100 + THRESHOLD
    for threshold in (0, 0.25, 0.5, 0.75, 1):
        guesses = [
            [it for it in answer["candidates"] if not it["is_taken"] and it["odds"] > threshold] for _, answer in pairs
        ]
        claims = [claims_by_rules(answer) + more for (_, answer), more in zip(pairs, guesses, strict=True)]
        print(f"threshold {threshold}: {accuracy(messages, claims)}")


def score(binary: Path, clones: Path) -> None:
    messages = load("test", clones)
    read = answers(binary, [it.text for it in messages])
    print(f"{len(messages)} messages: {accuracy(messages, [answer['claims'] for answer in read])}")
    print(f"by the rules alone: {accuracy(messages, [claims_by_rules(answer) for answer in read])}")


if __name__ == "__main__":
    jobs = {"train": train, "validate": validate, "score": score}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--bin", type=Path, default=ROOT / "target/release/provtrace")
    parser.add_argument("--clones", type=Path, default=ROOT / "target/stance", help="where the repositories are kept")
    args = parser.parse_args()
    jobs[args.job](args.bin, args.clones)
