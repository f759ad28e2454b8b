"""Rooms lit through shared photons, against the eye's paths alone."""

import json
from pathlib import Path

import numpy as np

from common import EFFORT, STANDARD_ERRORS, Section, in_words, percent, render, table, worst_of

ROOMS = Path(__file__).resolve().parents[1] / "bench" / "path"
SIDE, SEEDS, TOLERANCE = 16, round(12 * EFFORT), 0.1
# It lies under the floor, where it changes no light, but it turns photons off.
SHADOWLESS = {"shape": "sphere", "position": [0, -0.5, 0], "radius": 0.01, "casts_shadow": False}


def by_paths(room, tolerance, seed, more=()):
    image = {"width": SIDE, "height": SIDE, "tolerance": tolerance, "seed": seed}
    picture, = render({**room, "image": image, "objects": [*room["objects"], *more]}, tier="path")
    return picture["rgb"], picture["error"]


def compare(room):
    """The share of values that are covered, and the mean relative difference with its standard error."""
    truth, its_error = by_paths(room, TOLERANCE / 2, 0, [SHADOWLESS])
    values, errors = map(np.array, zip(*(by_paths(room, TOLERANCE, seed) for seed in range(1, SEEDS + 1))))
    is_lit = truth > 0
    means = (values[:, is_lit] / truth[is_lit]).mean(axis=1) - 1
    # A pixel's channels share their paths, so they count as one value.
    its_noise = np.sqrt(np.mean((its_error[is_lit] / truth[is_lit]) ** 2) / SIDE**2) / STANDARD_ERRORS
    return (np.mean(abs(values - truth) <= np.hypot(errors, its_error) + 1e-6 * truth), means.mean(),
            np.hypot(means.std(ddof=1) / np.sqrt(SEEDS), its_noise))


def section(data, docs):
    results = {name: compare(json.loads((ROOMS / f"{name}.json").read_text()))
               for name in ("panel", "window", "hidden_lamp")}
    verdicts = {name: bool(covered >= 0.99 and abs(difference) <= STANDARD_ERRORS * noise)
                for name, (covered, difference, noise) in results.items()}
    text = f"""## Photons against the eye's paths alone

[Photons](path.md#photons) need at least {SIDE} × {SIDE} pixels, so the random scenes never use them. Each room of
`tests/bench/path` is rendered at that size with {SEEDS} seeds, to a tolerance of {TOLERANCE}, and once without photons to half
of that. Pixels share their photons, so the standard error of the mean difference comes from the seeds.

{table(["room", "covered", "mean difference", ""],
       [[f"`{name}`", f"{covered:.2%}", percent(difference, noise), in_words(verdicts[name])]
        for name, (covered, difference, noise) in results.items()])}"""
    least = min(covered for covered, _, _ in results.values())
    most = max(abs(difference) / noise for _, difference, noise in results.values())
    return Section(text, ["photons, in three rooms", f"{most:.1f} standard errors; {least:.2%} covered", "3.2; 99%"],
                   worst_of(verdicts.values()))
