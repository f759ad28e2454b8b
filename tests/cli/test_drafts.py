"""A drafted capture, once retouched, reflects as the true means of its texels would."""

import json
import unittest

import numpy as np

from support import Case, Picture, write_image

SIDE = 64
TOLERANCE = 0.01
WALLS = (([1, 0, 0], [0, 0, 90]), ([-1, 0, 0], [0, 0, 90]), ([0, -1, 0], [0, 0, 0]),
         ([0, 0, 1], [90, 0, 0]), ([0, 0, -1], [90, 0, 0]))


def area_means(picture):
    """Of a picture of flat squares, over the SIDE × SIDE texels that cover it."""
    edges, borders = np.linspace(0, SIDE, len(picture) + 1), np.arange(SIDE)[:, None]
    shares = np.diff(np.clip(edges, borders, borders + 1))
    return shares @ picture @ shares.T


def wallpaper():
    """Grainy enough for the capture to be drafted, and the same however it is turned."""
    quarter = np.random.default_rng(4).uniform(0.11, 0.14, (75, 75))
    return np.pad(quarter + quarter.T, (0, 75), "symmetric")


def pictures():
    y, x = np.mgrid[0:1:1000j, 0:1:1000j]
    return {"waves": 0.5 + 0.3 * np.sin(90 * x + 3 * np.sin(20 * y)) * np.sin(70 * y),
            "grain": np.random.default_rng(3).uniform(0.3, 0.7, (150, 150)),
            "edges": 0.2 + 0.6 * ((x * 7.3 % 1 < 0.5) ^ (y * 5.3 % 1 < 0.5)),
            "lines": 0.3 + 0.5 * ((x + 0.05 * y) * 9 % 1 < 0.04),
            "lamp": 0.01 + 0.99 * (np.hypot(x - 0.45, y - 0.52) < 0.06)}


class Drafts(Case):
    def scene(self, picture, roughness, metallic=1):
        """A picture fills the +Y face, where s = x and t = z, and a metal floor reflects it.
        cube.exr has the true means. Without a map, a low roughness would rule out a draft."""
        write_image(self.folder / "roughness.exr", np.full((1, 1, 3), roughness))
        materials = {"floor": {"base_color": 1, "metallic": metallic, "roughness": 1, "roughness_texture": "roughness.exr"}}
        for name, texels in ("picture", picture), ("wall", wallpaper()):
            write_image(self.folder / f"{name}.exr", np.dstack([texels] * 3))
            materials[name] = {"unlit": True, "base_color": 1,
                               "base_color_texture": {"file": f"{name}.exr", "filter": "nearest"}}
        cube = np.vstack([area_means(picture if face == 2 else wallpaper()) for face in range(6)])
        write_image(self.folder / "cube.exr", np.dstack([cube] * 3))
        objects = [{"shape": "quad", "size": [9, 9], "position": [0, -0.3, 0], "material": "floor", "capture": False},
                   {"shape": "quad", "size": [2, 2], "position": [0, 1, 0], "material": "picture"}]
        objects += [{"shape": "quad", "size": [2, 2], "position": place, "rotation_deg": turn, "material": "wall"}
                    for place, turn in WALLS]
        return {"image": {"width": 80, "height": 80}, "materials": materials, "objects": objects,
                "camera": {"position": [0, 0, 0.003], "target": [0, -0.3, 0], "fov_y_deg": 100},
                "probes": [{"capture": [0, 0, 0], "resolution": SIDE}]}

    def render_beside_truth(self, scene, layers="error"):
        given = {**scene, "probes": [{"capture": [0, 0, 0], "cubemap": {"file": "cube.exr"}}]}
        return self.render(scene, layers=layers), self.render(given, layers=layers)

    def test_every_roughness_is_within_its_error_of_the_true_means(self):
        """3.2 standard errors leave out one value in 700. The limits are wider since one texel makes
        many pixels, and every ray of it may miss a line a quarter as wide."""
        for name, picture in pictures().items():
            for roughness in 0, 0.06, 0.12, 0.2, 0.5:
                with self.subTest(picture=name, roughness=roughness):
                    drafted, true = self.render_beside_truth(self.scene(picture, roughness))
                    gap, allowed = abs(drafted["R"] - true["R"]), TOLERANCE * true["R"]
                    error = drafted["error.R"] + true["error.R"]
                    self.assertLess(np.mean(gap > np.maximum(error, allowed)), 0.01)
                    self.assertLess(np.mean(gap > error + 0.1 * allowed), 0.02)
                    self.assert_close(np.mean(drafted["R"] / true["R"]), 1, rel=0.25 * TOLERANCE)

    def test_a_lobe_over_tens_of_texels_meets_the_tolerance(self):
        """The draft alone would not, so this needs the retouching."""
        drafted, true = self.render_beside_truth(self.scene(pictures()["waves"], roughness=0.2))
        self.assertLess(np.max(drafted["error.R"] / drafted["R"]), TOLERANCE)
        self.assert_close(drafted["R"], true["R"], rel=TOLERANCE)

    def test_a_mirror_shows_what_an_undrafted_capture_holds(self):
        """Nothing is drafted under `mips`, where a mirror reads level 0."""
        scene = self.scene(pictures()["grain"], roughness=0)
        drafted = self.render(scene, layers="error")["R"]
        converged = self.render(scene, "--set", "reflections.method=mips", layers="error")["R"]
        self.assert_close(drafted[10:70, 10:70], converged[10:70, 10:70], rel=1e-5)

    def test_a_material_that_is_sharp_all_over_rules_out_a_draft(self):
        """The floor then reflects the cube that `bake` writes, which is never a draft."""
        scene = self.scene(pictures()["waves"], roughness=1)
        scene["materials"]["floor"]["roughness"] = 0.05
        captured = self.render(scene, layers="error")["R"]
        self.refcast("bake", "scene.json", "-o", "baked", "--set", "reflections.levels=2")
        scene["probes"][0] = {"capture": [0, 0, 0], "cubemap": {"file": "baked/probes/probe0/capture.exr"}}
        self.assert_close(captured, self.render(scene, layers="error")["R"], rel=1e-5)

    def test_the_specular_layer_is_held_to_its_own_tolerance_and_changes_no_pixel(self):
        scene = self.scene(pictures()["waves"], roughness=0.2, metallic=0)
        drafted, true = self.render_beside_truth(scene, layers="specular")
        self.assert_close(drafted["specular"], true["specular"], rel=TOLERANCE)
        np.testing.assert_array_equal(drafted["rgb"], self.render(scene, layers="error")["rgb"])

    def test_a_small_bright_lamp_keeps_its_flux(self):
        """So small a sphere adds its flux times the lobe's height, D/∫D·μ, to a read towards it."""
        scene = self.scene(wallpaper(), roughness=0.5)
        dark = self.render(scene, layers="error")["R"][39:41, 39:41].mean()
        a2, mu = 0.5 ** 4, np.linspace(0, 1, 100001)
        lobe = 1 / ((1 + mu) / 2 * (a2 - 1) + 1) ** 2
        height = lobe[-1] / (2 * np.pi * np.mean(lobe * mu))
        albedo = self.render({**scene, "probes": [], "sky": {"color": 1}}, layers="error")["R"][39:41, 39:41].mean()
        for radius in 0.02, 0.002, 0.0002:
            scene["materials"]["lamp"] = {"base_color": 0, "specular": 0, "emission": 1 / radius ** 2}
            lamp = {"shape": "sphere", "radius": radius, "position": [0.003, 0.8, -0.005], "material": "lamp"}
            lit = self.render({**scene, "objects": [*scene["objects"], lamp]}, layers="error")["R"][39:41, 39:41].mean()
            # The texels and the pixels blur the lobe's peak by up to a percent.
            self.assert_close(lit - dark, albedo * height * np.pi / 0.8 ** 2, rel=2 * TOLERANCE)

    def test_the_tiles_that_other_pixels_retouch_change_no_bit(self):
        scene = self.scene(pictures()["waves"], roughness=0.12)
        whole = self.render(scene, "--threads", 3, layers="error")["R"]
        part = self.render(scene, "--threads", 1, "--region", "21,30,25,17", layers="error")["R"]
        np.testing.assert_array_equal(part, whole[30:47, 21:46])

    def test_a_draft_that_is_kept_for_later_frames_changes_no_bit(self):
        """It is retouched after the first frame has closed, by rays that the bounce before lights."""
        scene = self.scene(pictures()["waves"], roughness=0.12)
        scene["materials"]["picture"].update(unlit=False, roughness=0.5)
        scene["reflections"] = {"bounces": 3}
        scene["camera"]["fov_y_deg"] = 30
        scene["camera"]["path"] = [{"frame": 0, "position": [0, 0, 0.1]}, {"frame": 1, "position": [0.1, 0, 0]}]
        self.write_json("scene.json", scene)
        self.refcast("render", "scene.json", "-o", "kept.#.exr", "--frames", "0-1")
        self.refcast("render", "scene.json", "-o", "alone.#.exr", "--frames", "1-1")
        np.testing.assert_array_equal(*(Picture(self.folder / f"{name}.1.exr")["rgb"] for name in ("kept", "alone")))

    def test_explain_gives_the_pixel_that_was_rendered(self):
        image = self.render(self.scene(pictures()["waves"], roughness=0.12), layers="error")
        told = json.loads(self.refcast("explain", "scene.json", 33, 45).stdout)
        self.assert_close(told["rgb"], image["rgb"][45, 33], rel=1e-6)


if __name__ == "__main__":
    unittest.main()
