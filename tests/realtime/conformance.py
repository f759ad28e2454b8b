"""Runs the OpenGL client on the suite, and rewrites the tables in docs/conformance.md."""

import json
import subprocess
import tempfile
from pathlib import Path

from pages import BUILD, ROOT, rewrite, table

SUITE = ROOT / "scenes/conformance/suite.json"
CLIENT = BUILD / "realtime"
LIMITS = ("abs", "rel", "max_bad", "max_block")


def bugs() -> dict[str, str]:
    """Each switch, with what it does wrong."""
    lines = subprocess.check_output([CLIENT, "--bugs"], text=True).splitlines()
    return dict(line.split(maxsplit=1) for line in lines)


def draw(folder: Path, *options: str) -> None:
    subprocess.run([CLIENT, SUITE, folder, *options], check=True, stdout=subprocess.DEVNULL)


def cases() -> list[dict]:
    return json.loads(SUITE.read_text())["cases"]


def scaled_suite(share: float, folder: Path) -> Path:
    """A copy of the suite with every limit multiplied by `share`."""
    suite = json.loads(SUITE.read_text())
    suite["references"] = str(SUITE.parent / suite["references"])
    groups = [suite["limits"]]
    for case in suite["cases"]:
        case["scene"] = str(SUITE.parent / case["scene"])
        groups += case["layers"].values()
    for limits in groups:
        limits.update({key: limits[key] * share for key in LIMITS if key in limits})
    path = folder / f"suite_{share:g}.json"
    path.write_text(json.dumps(suite))
    return path


def failures(images: Path, suite: Path = SUITE) -> dict[str, list[str]]:
    """For each failing case, its failing layers in the suite's order."""
    result = subprocess.run([BUILD / "refcast", "check", suite, "--images", images, "--json", "-"],
                            capture_output=True, text=True)
    if result.returncode not in (0, 1):
        raise RuntimeError(result.stdout + result.stderr)
    found = {case["name"]: [layer["layer"] for layer in case["layers"] if not layer["passed"]]
             for case in json.loads(result.stdout)["cases"]}
    failed = {name: layers for name, layers in found.items() if layers}
    if result.returncode != bool(failed):
        raise RuntimeError(f"the exit status {result.returncode} belies the failures {failed}")
    return failed


def margins(images: Path, folder: Path) -> dict[str, int]:
    """For each case, the largest power of two up to 64 by which all limits can be divided."""
    spare = {case["name"]: 0 for case in cases()}
    for divisor in (1, 2, 4, 8, 16, 32, 64):
        failed = failures(images, scaled_suite(1 / divisor, folder))
        spare.update({name: divisor for name in spare if name not in failed})
    return spare


def main() -> None:
    names = [case["name"] for case in cases()]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        draw(folder, "--bug", "each")
        spare = margins(folder, folder)
        found = {bug: failures(folder / bug) for bug in bugs()}
    rewrite("conformance.md", {
        "cases": table(["case", "what it checks", "layers", "margin"],
                       [[f"`{case['name']}`", case["reason"], ", ".join(case["layers"]),
                         spare[case["name"]]] for case in cases()]),
        "bugs": table(["switch", "what goes wrong"],
                      [[f"`{bug}`", meaning] for bug, meaning in bugs().items()]),
        "matrix": table(["bug", *(f"`{name}`" for name in names)],
                        [[f"`{bug}`", *(failed.get(name, [""])[0] for name in names)]
                         for bug, failed in found.items()]),
    })


if __name__ == "__main__":
    main()
