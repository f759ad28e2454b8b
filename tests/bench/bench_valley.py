"""The main job on real terrain under a real sky, beside the marching shader."""

import json
import statistics
import subprocess
from pathlib import Path
from typing import Iterator

import OpenImageIO as oiio

from harness import BUILD, DATA, REFCAST, RUNS, Row, Timing, baseline_seconds, measure, measure_in_turn
from workloads import save, save_image


def finer_heightmap(folder: Path, source: Path) -> Path:
    """The same land, resampled to ten times the triangles."""
    image = oiio.ImageBuf(str(source))
    spec = image.spec()
    size = oiio.ROI(0, round(spec.width * 10 ** 0.5), 0, round(spec.height * 10 ** 0.5), 0, 1, 0, 1)
    finer = oiio.ImageBufAlgo.resize(image, "catmull-rom", roi=size)
    return folder / save_image(folder / "finer.exr", finer.get_pixels("float"), "float")


def api_timing(*arguments: object) -> Timing:
    command = [str(word) for word in (BUILD / "render_api", *arguments)]
    return Timing(statistics.median(float(subprocess.check_output(command)) for _ in range(RUNS)))


def rows(folder: Path) -> Iterator[Row]:
    march = baseline_seconds()
    tiny = save(folder, "tiny", {
        "image": {"width": 64, "height": 64}, "camera": {"position": [0, 2, 5], "target": [0, 0, 0]},
        "sky": {"color": 1}, "objects": [{"shape": "sphere"}, {"shape": "quad", "size": [9, 9]}]})
    output = ["-o", folder / "out.exr"]
    yield Row("64 × 64, default settings, no sun", measure([REFCAST, "render", tiny, *output], runs=15),
              "march.c", march, 100)
    yield Row("the same through the C API, in memory", api_timing(tiny), "march.c", march)
    if not DATA:
        return
    valley = DATA / "valley.json"
    command = [REFCAST, "render", valley, *output]
    exact = measure(command, runs=7)
    yield Row("valley.json, 1080p, exact", exact, "march.c", march, 5)
    yield Row("the same through the C API, in memory", api_timing(valley), "march.c", march)
    two, one = measure_in_turn([[*command, "--threads", threads] for threads in (2, 1)], runs=11)
    yield Row("the same on two threads", two, "one thread", one.seconds, 1.85)
    traced = [*command, "--set", "occlusion.method=traced"]
    coarse = measure(traced)
    yield Row("valley.json, 1080p, traced occlusion", coarse, "march.c", march, 2)
    heightmap = finer_heightmap(folder, DATA / json.loads(valley.read_text())["objects"][0]["heightmap"])
    yield Row("the same with ten times the triangles",
              measure([*traced, "--set", f"objects.0.heightmap={heightmap}"]), "the row above", coarse.seconds, 0.25)
    yield Row("valley.json, 1080p, realtime tier", measure([*command, "--tier", "realtime"]), "march.c", march)
    yield Row("valley.json, 1080p, every layer", measure([*command, "--layers", "all"]), "march.c", march)
    yield Row("valley.json, 4K, exact", measure([*command, "--size", "3840x2160"]), "march.c × 4", 4 * march)
