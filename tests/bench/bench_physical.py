"""The physical atmosphere beside the 1024-step shadow march."""

import json
from pathlib import Path
from typing import Iterator

from bench_valley import slowest_viewpoint
from harness import DATA, REFCAST, ROOT, Row, baseline_seconds, measure

HAZE = {"model": "physical", "preset": "earth",
        "height": {"scattering": 3e-4, "base": 100, "scale_height": 120}}


def rows(folder: Path) -> Iterator[Row]:
    render = [REFCAST, "render", "-o", folder / "out.exr"]
    peer = "march.c, 1024 steps", baseline_seconds()
    if DATA:
        valley = [*render, DATA / "valley.json", "--set", f"atmosphere={json.dumps(HAZE)}"]
        yield Row("valley.json, Earth and height fog, first order, 1080p", measure(valley), *peer, 2)
        yield Row("the same from the slowest of five other viewpoints", slowest_viewpoint(valley), *peer, 2)
        glossy = [*valley, "--set", "materials.forest.specular=0.5", "--set", "materials.forest.roughness=0.4"]
        yield Row("the first with a glossy forest", measure(glossy), *peer)
        yield Row("the same at 96 × 54", measure([*glossy, "--size", "96x54"]), *peer)
    sky = [*render, ROOT / "scenes" / "sky_noon.json"]
    spectral = ["--set", "atmosphere.spectral=true"]
    low_sun = ["--set", "sun.direction=[1, 0.18, 0]", "--set", "atmosphere.ground_albedo=0"]
    # These are long enough to be steady in one run.
    in_rgb = measure(sky, runs=1)
    yield Row("whole sky, all orders to 3%, 256 × 128", in_rgb, *peer, 0.25)
    yield Row("the same by wavelength", measure([*sky, *spectral], runs=1), "in RGB", in_rgb.seconds, 0.25)
    yield Row("in RGB, with a low sun and a black ground", measure([*sky, *low_sun], runs=1), *peer, 0.25)
    once = [*sky, "--set", "atmosphere.orders=1", "--size", "1920x1080"]
    yield Row("whole sky, first order by wavelength, 1080p", measure([*once, *spectral]), "in RGB",
              measure(once).seconds, 0.25)
