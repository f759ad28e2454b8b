"""The main job on real terrain under a real sky, beside the marching shader."""

import json
from pathlib import Path
from typing import Iterator

import OpenImageIO as oiio

from harness import BUILD, DATA, REFCAST, Row, Timing, baseline_seconds, measure, measure_in_turn, measure_inside
from workloads import save, save_image

# Position and target: away from the sun, from far and high, low across it, straight down, and into it from a corner.
VIEWPOINTS = [([6000, 1100, 4000], [5100, 1000, 3500]), ([0, 4000, -12000], [0, 0, 0]),
              ([-3000, 900, 9000], [-2400, 880, 8200]), ([2000, 6000, 1000], [2500, 0, 1400]),
              ([-12000, 950, -9000], [-11193, 1000, -8413])]


def slowest_viewpoint(command: list[object]) -> Timing:
    return max((measure([*command, "--set", f"camera.position={position}", "--set", f"camera.target={target}"])
                for position, target in VIEWPOINTS), key=lambda timing: timing.seconds)


def finer_heightmap(folder: Path, source: Path) -> Path:
    """The same land, resampled to ten times the triangles."""
    image = oiio.ImageBuf(str(source))
    spec = image.spec()
    size = oiio.ROI(0, round(spec.width * 10 ** 0.5), 0, round(spec.height * 10 ** 0.5), 0, 1, 0, 1)
    finer = oiio.ImageBufAlgo.resize(image, "catmull-rom", roi=size)
    return folder / save_image(folder / "finer.exr", finer.get_pixels("float"), "float")


def rows(folder: Path) -> Iterator[Row]:
    march = baseline_seconds()
    tiny = save(folder, "tiny", {
        "image": {"width": 64, "height": 64}, "camera": {"position": [0, 2, 5], "target": [0, 0, 0]},
        "sky": {"color": 1}, "objects": [{"shape": "sphere"}, {"shape": "quad", "size": [9, 9]}]})
    output = ["-o", folder / "out.exr"]
    yield Row("64 × 64, default settings, no sun", measure([REFCAST, "render", tiny, *output], runs=15),
              "march.c", march, 100)
    yield Row("the same through the C API, in memory", measure_inside([BUILD / "render_api", tiny]), "march.c", march)
    if not DATA:
        return
    valley = DATA / "valley.json"
    command = [REFCAST, "render", valley, *output]
    exact = measure(command, runs=7)
    yield Row("valley.json, 1080p, exact", exact, "march.c", march, 5)
    yield Row("the same through the C API, in memory", measure_inside([BUILD / "render_api", valley]), "march.c", march)
    yield Row("valley.json from the slowest of five other viewpoints", slowest_viewpoint(command), "march.c", march, 5)
    two, one = measure_in_turn([[*command, "--threads", threads] for threads in (2, 1)], runs=11)
    yield Row("valley.json on two threads", two, "one thread", one.seconds, 1.85)
    traced = [*command, "--set", "occlusion.method=traced"]
    coarse = measure(traced)
    yield Row("valley.json, 1080p, traced occlusion", coarse, "march.c", march, 2)
    heightmap = finer_heightmap(folder, DATA / json.loads(valley.read_text())["objects"][0]["heightmap"])
    yield Row("the same with ten times the triangles",
              measure([*traced, "--set", f"objects.0.heightmap={heightmap}"]), "the row above", coarse.seconds, 0.25)
    yield Row("valley.json, 1080p, realtime tier", measure([*command, "--tier", "realtime"]), "march.c", march)
    yield Row("valley.json, 1080p, every layer", measure([*command, "--layers", "all"]), "march.c", march)
    yield Row("valley.json, 4K, exact", measure([*command, "--size", "3840x2160"]), "march.c × 4", 4 * march)
