"""Hard scenes at three sizes, and the other commands. The baseline is scaled by pixel count, but for 64 × 64, which is all set-up."""

import json
from pathlib import Path
from typing import Iterator

import workloads
from harness import REFCAST, ROOT, RUNS, Row, baseline_seconds, measure

SIZES = {"64 × 64": (64, 64), "1080p": (1920, 1080), "4K": (3840, 2160)}
SCENES = {"dense foliage with shafts": workloads.foliage,
          "interior, 12 probes, 24 textures": workloads.interior,
          "3 million triangles": workloads.many_triangles,
          "sun on the horizon": workloads.sun_on_horizon,
          "8K sky": workloads.large_sky}


def render_row(job: str, scene: Path, size: tuple[int, int], *options: str) -> Row:
    """Renders above 1080p run once: they are long enough to be steady."""
    width, height = size
    command = [REFCAST, "render", scene, "-o", scene.with_suffix(".out.exr"), "--size", f"{width}x{height}", *options]
    share = 1 if width <= 64 else width * height / (1920 * 1080)
    return Row(job, measure(command, runs=RUNS if width <= 1920 else 1),
               "march.c" + ("" if share == 1 else f" × {share:.2g}"), share * baseline_seconds())


def command_rows(folder: Path) -> Iterator[Row]:
    scene = ROOT / "scenes/ridges.json"
    pieces = [folder / "top.exr", folder / "bottom.exr"]
    for half, piece in enumerate(pieces):
        measure([REFCAST, "render", scene, "--size", "3840x2160", "--region", f"0,{1080 * half},3840,1080", "-o", piece], runs=1)
    suite = ROOT / "reference_images/suite.json"
    cases = len(json.loads(suite.read_text())["cases"])
    for job, arguments in (("merge, two halves of 4K", ["merge", *pieces, "-o", folder / "whole.exr"]),
                           ("explain, ridges.json", ["explain", scene, 640, 500]),
                           ("bake, ridges.json", ["bake", scene, "-o", folder / "baked"]),
                           ("compare, ridges.json, three tiers", ["compare", scene, "--tiers", "realtime,exact,traced", "-o", folder / "study"]),
                           (f"check, the {cases} reference images", ["check", suite, "--self"]),
                           ("schema", ["schema"])):
        yield Row(job, measure([REFCAST, *arguments], runs=1), "march.c", baseline_seconds())


def rows(folder: Path) -> Iterator[Row]:
    for name, build in SCENES.items():
        scene = build(folder)
        for label, size in SIZES.items():
            yield render_row(f"{name}, {label}", scene, size)
        yield render_row(f"{name}, 1080p, realtime tier", scene, SIZES["1080p"], "--tier", "realtime")
    traced = "--set", "occlusion.method=traced"
    yield render_row("3 million triangles, 1080p, traced occlusion", folder / "triangles.json", SIZES["1080p"], *traced)
    yield render_row("sun on the horizon, 1080p, traced occlusion", folder / "horizon.json", SIZES["1080p"], *traced)
    yield render_row("dense foliage, 480 × 270, traced occlusion", folder / "foliage.json", (480, 270), *traced)
    yield from command_rows(folder)
