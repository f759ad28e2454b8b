"""Shipped scenes, one for each large feature, small and large, through the CLI, the C API and Python.

The CLI is a whole process with its file. The other two time their own loading and rendering, in memory.
"""

import json
import sys
import time
from pathlib import Path
from typing import Iterator

from harness import BUILD, REFCAST, ROOT, RUNS, Row, measure, measure_inside

# The scene, its settings, and the large size. The small one has a hundredth of the pixels.
FEATURES = {"glTF's material extensions": ("materials.json", {}, (1280, 720)),
            "an engine's shading and fog": ("ridges.json", {"engine": "threejs"}, (1920, 1080)),
            "clouds and their shafts": ("cumulus.json", {}, (640, 360)),
            "lamps in local fog": ("fog_bank.json", {}, (320, 180)),
            "a spectral sky": ("sky_spectral.json", {}, (1280, 720)),
            "paths": ("window_room.json", {"image.tolerance": 0.1}, (160, 90))}


def rows(folder: Path) -> Iterator[Row]:
    for feature, (name, keys, large) in FEATURES.items():
        for (width, height), runs in ((large[0] // 10, large[1] // 10), RUNS), (large, 1):
            scene, settings = ROOT / "scenes" / name, {**keys, "image.width": width, "image.height": height}
            words = [f"{key}={value}" for key, value in settings.items()]
            cli = measure([REFCAST, "render", scene, "-o", folder / "out.exr", *(f"--set={word}" for word in words)], runs=runs)
            yield Row(f"{feature}, {width} × {height}: the CLI", cli)
            yield Row("the C API", measure_inside([BUILD / "render_api", scene, *words], runs), "the CLI", cli.seconds)
            yield Row("Python", measure_inside([sys.executable, "-B", __file__, scene, json.dumps(settings)], runs),
                      "the CLI", cli.seconds)


def main(scene: str, settings: str) -> None:
    sys.path.insert(0, str(BUILD / "python"))
    import refcast
    started = time.perf_counter()
    refcast.render(scene, set=json.loads(settings))["rgb"]
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
