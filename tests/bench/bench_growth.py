"""Ten times the job. Beside each stands ten times the usual job's time: 1 means linear growth."""

import json
from pathlib import Path
from typing import Iterator

from harness import REFCAST, ROOT, Row, measure

BASE = {"image": {"width": 320, "height": 180}, "sky": {"color": [0.2, 0.3, 0.5]},
        "camera": {"position": [0, 40, 90], "target": [0, 0, 0]},
        "sun": {"direction": [0.3, 0.5, -0.8], "shadow": {"resolution": 512}},
        "atmosphere": {"model": "artistic"}}


def terrain(resolution: int) -> list[dict]:
    return [{"shape": "terrain", "size": [100, 10, 100], "noise": {"resolution": resolution}}]


def boxes(count: int) -> list[dict]:
    side = round(count ** 0.5)
    return [{"shape": "box", "scale": [50 / side] * 3,
             "position": [100 * (i % side) / side - 50, 0, 100 * (i // side) / side - 50]}
            for i in range(count)]


def lamps(count: int) -> list[dict]:
    return [{"position": [box["position"][0], 12, box["position"][2]], "intensity": 1000 / count} for box in boxes(count)]


def cloud(resolution: int) -> dict:
    return {"atmosphere": {"model": "physical", "geometry": "flat"},
            "volumes": [{"shape": "grid", "size": [60] * 3, "scattering": 0.3, "noise": {"resolution": resolution}}]}


def rows(folder: Path) -> Iterator[Row]:
    def write(name: str, document: dict) -> Path:
        (folder / name).write_text(json.dumps(document))
        return folder / name

    def render(**keys: object) -> list:
        return [REFCAST, "render", write("scene.json", {**BASE, **keys}), "-o", folder / "out.exr"]

    def paths(count: int) -> list:
        return [REFCAST, "render", ROOT / "tests/bench/path/window.json", "-o", folder / "out.exr", "--tier", "path",
                "--set", "image.tolerance=1e-4", "--set", f"image.max_paths={count}"]

    def update(count: int) -> list:
        write("case.json", {"camera": BASE["camera"], "sky": BASE["sky"], "objects": boxes(9),
                            "image": {"width": 32, "height": 18}})
        return [REFCAST, "check", "--update", "--force", write("suite.json", {
            "cases": [{"name": str(i), "scene": "case.json"} for i in range(count)]})]

    jobs = [("pixels, 0.92 to 9.2 million", [(1280, 720), (4048, 2277)],
             lambda size: render(objects=terrain(65), image={"width": size[0], "height": size[1]})),
            ("triangles, 0.5 to 5 million", [501, 1582], lambda side: render(objects=terrain(side))),
            ("objects, 10,000 to 100,000", [10_000, 100_000], lambda count: render(objects=boxes(count))),
            ("lamps, 100 to 1,000", [100, 1000], lambda count: render(objects=terrain(65), lights=lamps(count))),
            ("voxels, 0.9 to 9 million", [96, 207], lambda side: render(**cloud(side))),
            ("paths, 128 to 1,280 a pixel", [128, 1280], paths),
            ("suite cases, 100 to 1,000", [100, 1000], update)]
    for name, sizes, command in jobs:
        usual, large = (measure(command(size)) for size in sizes)
        yield Row(f"growth in {name}", large, f"10 × the usual job ({usual.megabytes:.0f} MB)",
                  10 * usual.seconds)
