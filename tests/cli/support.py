"""What the command-line tests share. Images go through OpenImageIO, not through refcast's code."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("REFCAST_BUILD", ROOT / "build"))
REFCAST = BUILD / "refcast"
SANITIZED = BUILD.name == "sanitize"


class Picture:
    """An image's channels as float64 arrays, and its header."""

    def __init__(self, path):
        source = oiio.ImageInput.open(str(path))
        assert source, oiio.geterror()
        self.spec = source.spec()
        pixels = source.read_image("float").astype(np.float64)
        source.close()
        self.channels = {name: pixels[..., i] for i, name in enumerate(self.spec.channelnames)}

    def __getitem__(self, name):
        """A channel, or a layer as (height, width) or (height, width, 3)."""
        if name in self.channels:
            return self.channels[name]
        prefix = "" if name == "rgb" else name + "."
        for suffixes in ("RGB", "XYZ"):
            if prefix + suffixes[0] in self.channels:
                return np.stack([self.channels[prefix + s] for s in suffixes], axis=-1)
        return self.channels[prefix + "Y"]


def write_image(path, pixels, storage="float", names=None, **attributes):
    pixels = np.atleast_3d(np.asarray(pixels, np.float32))
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], pixels.shape[2], storage)
    if names:
        spec.channelnames = tuple(names)
    for name, value in attributes.items():
        spec.attribute(name, value)
    output = oiio.ImageOutput.create(str(path))
    assert output.open(str(path), spec) and output.write_image(np.ascontiguousarray(pixels))
    output.close()
    return path


def relabel_build(path):
    """Makes an EXR look like the work of another build."""
    build = Picture(path).spec.getattribute("refcast.build").encode()
    path.write_bytes(path.read_bytes().replace(build, b"x" * len(build)))


class Case(unittest.TestCase):
    """Each test runs refcast in a folder of its own, `self.folder`."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def refcast(self, *arguments, status=0, **options):
        result = subprocess.run([REFCAST, *map(str, arguments)], cwd=self.folder, text=True,
                                capture_output=True, timeout=600, **options)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def write_json(self, name, value):
        (self.folder / name).write_text(json.dumps(value))
        return self.folder / name

    def render(self, scene, *options, layers="all"):
        """Renders a scene, given as a dict or a path, to out.exr."""
        path = self.write_json("scene.json", scene) if isinstance(scene, dict) else scene
        self.refcast("render", path, "-o", "out.exr", "--layers", layers, *options)
        return Picture(self.folder / "out.exr")

    def assert_refused(self, arguments, *words):
        message = self.refcast(*arguments, status=2).stderr
        for word in words:
            self.assertIn(word, message)

    def assert_close(self, actual, expected, rel=0.0, abs=0.0):
        np.testing.assert_allclose(actual, np.broadcast_to(expected, np.shape(actual)), rel, abs,
                                   equal_nan=False)
        self.assertGreater(np.size(actual), 0)
