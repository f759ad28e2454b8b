"""No key is accepted and then ignored, and a tier sets the keys that the final scene has."""

import json
import unittest

import numpy as np

from support import Case, Picture, write_image

CAMERA = {"position": [0, 2, 0], "target": [0, 0, 0], "up": [0, 0, -1]}
BASE = {"image": {"width": 4, "height": 4}, "camera": CAMERA}
IDENTITY = np.eye(4).ravel().tolist()


def wearing(shape, **material):
    return {"materials": {"m": material}, "objects": [{"shape": shape, "material": "m"}]}


def physical(**keys):
    return {"atmosphere": {"model": "physical", **keys}}


class IdleKeys(Case):
    def test_a_value_that_can_do_nothing_is_refused_by_name(self):
        write_image(self.folder / "t.exr", np.full((2, 2, 3), 0.5))
        zoom = [{"frame": 0, "fov_y_deg": 30}]
        cascade = {"sphere": [0, 0, 0, 1], "world_to_map": IDENTITY}
        cases = [
            (wearing("quad", alpha=0.5), "objects.0.material: its alpha does nothing"),
            (wearing("quad", alpha_cutoff=0.5, base_color_texture="t.exr"), "m.alpha_cutoff has nothing"),
            (wearing("quad", normal_scale=2), "m.normal_scale"),
            (wearing("quad", uv_scale=[2, 2]), "m.uv_scale"),
            (wearing("cloud", alpha_cutoff=0.3, pattern={"type": "cloud"}), "its alpha_cutoff does nothing"),
            (wearing("cloud", normal_texture="t.exr"), "its normal_texture does nothing"),
            ({"objects": [{"shape": "mesh", "file": "a.obj", "ignore": ["BLEND"]}]}, "objects.0.ignore"),
            ({"camera": {**CAMERA, "type": "orthographic", "height": 1, "path": zoom}}, "path.0.fov_y_deg"),
            ({"camera": {**CAMERA, "type": "equirectangular", "path": zoom}}, "path.0.fov_y_deg"),
            ({"sky": {"layout": "equirect"}}, "sky.layout"), ({"sky": {"flip": "x"}}, "sky.flip"),
            ({"sun": {"direction": [0, 0, -1], "shadow": {"cascades": [cascade], "split": 0}}}, "shadow.split"),
            ({"probes": [{"resolution": "exact", "samples": 4}]}, "probes.0.samples"),
            (physical(height={"g": 0.8}), "atmosphere.height.g"),
            (physical(rayleigh={"g": 0.5}), "atmosphere.rayleigh.g"),
            (physical(geometry="flat", ground=False, ground_albedo=0.3), "atmosphere.ground_albedo")]
        for key in ("emission", "metallic", "roughness", "specular"):
            for name, value in ((key, 0.5), (key + "_texture", "t.exr")):
                cases += [(wearing("quad", unlit=True, **{name: value}), f"m.{name} does nothing"),
                          (wearing("cloud", **{name: value}), f"its {name} does nothing")]
        for name in ("base_color_texture", "emission_texture", "normal_texture"):
            cases.append((wearing("quad", **{name: {"file": "t.exr", "channel": "r"}}), 'key "channel"'))
        for keys, words in cases:
            with self.subTest(words):
                self.assert_refused(["render", self.write_json("s.json", {**BASE, **keys}), "-o", "o.exr"], words)

    def test_defaults_written_out_are_not_taken_for_idle_keys(self):
        first = self.render({**BASE, **wearing("cloud", unlit=True, pattern={"type": "cloud"}),
                             **physical(preset="earth", mie={"phase": "isotropic"})},
                            "--set", "objects.0.position=[0,1,0]", layers="depth")
        again = self.render(json.loads(first.spec.getattribute("refcast.scene")), layers="depth")
        self.assertGreater(first["R"].max(), 0)
        self.assert_close(again["rgb"], first["rgb"])

    def test_a_projection_of_another_shape_never_passes_in_silence(self):
        camera = {"view": IDENTITY, "convention": "opengl",
                  "projection": [1, 0, 0, 0, 0, 1.5, 0, 0, 0, 0, -1, -0.2, 0, 0, -1, 0]}
        command = ["render", self.write_json("s.json", {"camera": camera}), "-o", "o.exr"]
        self.assert_refused(command, "aspect ratio 1.5", "1280 × 720", "state image.width")
        self.assertIn("aspect ratio 1.5", self.refcast(*command, "--size", "16x16").stderr)
        for size in ("24x16", "25x17"):
            self.assertEqual(self.refcast(*command, "--size", size).stderr, "")

    def test_an_object_waits_for_a_waypoint_that_is_a_matrix(self):
        path = [{"frame": 0, "position": [0, -3, 0]}, {"frame": 2, "matrix": IDENTITY}]
        scene = self.write_json("s.json", {**BASE, "objects": [{"shape": "quad", "size": [9, 9], "path": path}]})
        self.refcast("render", scene, "-o", "f.#.exr", "--frames", "0-2", "--layers", "depth")
        for frame, depth in enumerate((5, 5, 2)):
            self.assert_close(Picture(self.folder / f"f.{frame}.exr")["Z"], depth, rel=1e-6)


class Tiers(Case):
    def resolved(self, atmosphere, *settings):
        options = [word for setting in settings for word in ("--set", setting)]
        picture = self.render({**BASE, "atmosphere": atmosphere, "occlusion": {"method": "none"}},
                              "--tier", "realtime", *options, layers="depth")
        return json.loads(picture.spec.getattribute("refcast.scene"))

    def test_frequency_follows_the_model_that_a_setting_chooses(self):
        artistic = {"model": "artistic", "frequency": "pixel"}
        self.assertNotIn("frequency", self.resolved(artistic, "atmosphere.model=physical")["atmosphere"])
        for atmosphere, settings, expected in (({"model": "physical"}, ["atmosphere.model=artistic"], "vertex"),
                                               (artistic, [], "vertex"),
                                               (artistic, ["atmosphere.frequency=pixel"], "pixel")):
            self.assertEqual(self.resolved(atmosphere, *settings)["atmosphere"]["frequency"], expected)

    def test_a_section_that_is_set_whole_keeps_the_tiers_method(self):
        occlusion = self.resolved({"model": "artistic"}, 'occlusion={"steps": 8}')["occlusion"]
        self.assertEqual((occlusion["method"], occlusion["steps"]), ("marched", 8))


if __name__ == "__main__":
    unittest.main()
