"""The path tier against closed forms, and the promises that it makes of its errors and bits."""

import json
import unittest

import numpy as np

from random_scenes import misses, random_scene
from support import Case, write_image

MATT = {"base_color": 0.5, "specular": 0}
MIRROR = {"base_color": 1, "metallic": 1, "roughness": 0}
BLACK = {"base_color": 0, "unlit": True}
FLOOR = {"shape": "quad", "size": [200, 200], "material": "matt"}


def looking(position, target, objects=(), materials=None, side=1, fov=30, **keys):
    return {"image": {"width": side, "height": side},
            "camera": {"position": position, "target": target, "fov_y_deg": fov},
            "materials": {"matt": MATT, **(materials or {})}, "objects": list(objects), **keys}


def over_floor(objects=(), materials=None, **keys):
    """One pixel of a matt floor, at the origin."""
    return looking([0, 0.3, 0.3], [0, 0, 0], [FLOOR, *objects], materials, **keys)


def fog(scattering, **keys):
    return {"model": "physical", "geometry": "flat", "top": 20, "height": {"scattering": scattering}, **keys}


class PathCase(Case):
    def path(self, scene, *options, layers="error"):
        return self.render(scene, "--tier", "path", "--threads", 1, *options, layers=layers)

    def assert_shows(self, scene, expected, *options, tolerance=0.02, slack=1e-5):
        """It meets the tolerance, and is off by no more than 4.5 of its standard errors."""
        picture = self.path(scene, "--set", f"image.tolerance={tolerance}", *options)
        self.assertTrue(np.all(picture["error"] <= 1.001 * tolerance * np.maximum(picture["rgb"], 1e-3)))
        off = np.abs(picture["rgb"] - expected)
        self.assertTrue(np.all(off <= 1.4 * picture["error"] + slack * np.abs(expected)),
                        f"{picture['rgb'].ravel()} ± {picture['error'].ravel()} is not {expected}")


class Surfaces(PathCase):
    def test_white_materials_vanish_in_a_furnace(self):
        balls = [{"shape": "sphere", "radius": 1, "position": [x, 0, 0], "material": "m"} for x in (-0.9, 0.9)]
        for keys in ({"specular": 0}, {"roughness": 0}, {"roughness": 0.4}, MIRROR,
                     {"metallic": 1, "roughness": 1}, {"metallic": 0.5, "roughness": 0.3}):
            with self.subTest(keys):
                self.assert_shows(looking([0, 1, 5], [0, 0, 0], balls, {"m": {"base_color": 1, **keys}}, side=3,
                                          sky={"color": 1}), 1, slack=2e-3)

    def test_no_sky_reaches_into_a_sealed_box(self):
        box = {"shape": "box", "size": [6, 3, 6], "material": "matt"}
        scene = looking([0, 0, 2], [1, -1, 0], [box], side=2, sky={"color": 1}, sun={"direction": [1, 2, 3]})
        self.assertEqual(self.path(scene)["rgb"].max(), 0)

    def test_a_glowing_room_is_a_geometric_series(self):
        albedo = np.array([0.2, 0.5, 0.8])
        wall = {"base_color": albedo.tolist(), "specular": 0, "emission": 1}
        for shape in {"shape": "box", "size": [6, 3, 5]}, {"shape": "sphere", "radius": 3}:
            scene = looking([0, 0, 1], [1, -1, 0], [{**shape, "material": "wall"}], {"wall": wall}, side=2)
            self.assert_shows(scene, 1 / (1 - albedo))
            self.assert_shows(scene, 1 + albedo + albedo**2, "--set", "transport.bounces=2")

    def test_an_integrating_sphere_spreads_a_spot_evenly(self):
        """Away from the spot, a flux Φ gives the radiance Φ·ρ²/(π·A·(1 − ρ))."""
        for radius, cone in (0, 1), (0.02, 20):
            lamp = {"type": "spot", "position": [0.3, 0, 0], "direction": [0, 1, 0.2], "intensity": 1e4,
                    "outer_cone_deg": cone, "radius": radius}
            ramp = max(1 - np.cos(np.radians(cone)), 1e-3)
            flux = 1e4 * 2 * np.pi * (1 - np.cos(np.radians(cone))) ** 3 / (3 * ramp**2)
            scene = looking([0, 0, 1], [1, -1, 0], [{"shape": "sphere", "radius": 2, "material": "matt"}], side=2,
                            lights=[lamp])
            self.assert_shows(scene, flux * 0.25 / (np.pi * 16 * np.pi * 0.5), slack=2e-3)

    def test_light_rays_that_bounce_find_a_shaded_lamp_as_the_eyes_paths_do(self):
        """An absorbing solid anywhere, even outside the room, keeps light rays from bouncing."""
        shade = [([0, -0.2, 0], [0.5, 0.02, 0.5]), *(([x, 0, 0], [0.02, 0.4, 0.5]) for x in (-0.25, 0.25)),
                 *(([0, 0, z], [0.5, 0.4, 0.02]) for z in (-0.25, 0.25))]
        room = [{"shape": "box", "position": at, "size": size, "material": "paint"}
                for at, size in [([0, 0, 0], [6, 3, 6]), *shade]]
        materials = {"paint": {"base_color": 0.7, "roughness": 0.6},
                     "glass": {"transmission": 1, "thickness": 1, "attenuation_color": 0.5, "attenuation_distance": 1}}
        means, errors = [], []
        for outside in [], [{"shape": "sphere", "position": [0, 9, 0], "material": "glass"}]:
            scene = looking([0, 0, 2.5], [0, -1.5, 0], room + outside, materials, side=3,
                            lights=[{"position": [0, -0.05, 0], "intensity": 20}])
            picture = self.path(scene, "--quiet", "--set", "image.tolerance=1e-3", "--set", "image.max_paths=20000")
            means.append(picture["rgb"].mean())
            errors.append(np.linalg.norm(picture["error"][..., 0]) / 9)
        self.assertLess(abs(means[0] - means[1]), np.hypot(*errors))
        self.assertLess(errors[0], min(0.7 * errors[1], 0.03 * means[0]))

    def test_spheres_of_light_give_the_irradiance_of_a_point(self):
        ball = {"shape": "sphere", "radius": 0.5, "position": [0, 2, 0], "material": "glow"}
        glow = {"glow": {"base_color": 4 / (np.pi * 0.25), "unlit": True}}
        self.assert_shows(over_floor([ball], glow), 0.5 / np.pi)
        self.assert_shows(over_floor(lights=[{"position": [0, 2, 0], "intensity": 4, "radius": 0.5}]), 0.5 / np.pi)

    def test_a_thousand_lamps_add_up(self):
        places = np.random.default_rng(1).uniform([-20, 1, -20], [20, 3, 20], (1000, 3))
        lamps = [{"position": at.tolist(), "radius": 0.05} for at in places]
        irradiance = (places[:, 1] / np.linalg.norm(places, axis=1) ** 3).sum()
        self.assert_shows(over_floor(lights=lamps), 0.5 / np.pi * irradiance)

    def test_a_near_panel_has_its_form_factor(self):
        x = 1 / np.sqrt(2)
        panel = {"shape": "quad", "size": [2, 2], "position": [0, 1, 0], "material": "glow"}
        self.assert_shows(over_floor([panel], {"glow": {"base_color": 1, "unlit": True}}),
                          0.5 * 4 / np.pi * x * np.arctan(x), tolerance=0.005)

    def test_one_bright_texel_is_found(self):
        texels = np.zeros((256, 256, 3))
        texels[128, 128] = 1
        write_image(self.folder / "dot.exr", texels)
        glow = {"base_color": 0, "specular": 0, "emission": 1e5,
                "emission_texture": {"file": "dot.exr", "filter": "nearest"}}
        panel = {"shape": "quad", "size": [2, 2], "position": [0, 3, 0], "material": "glow"}
        self.assert_shows(over_floor([panel], {"glow": glow}), 0.5 / np.pi * 1e5 / 128**2 / 9)

    def test_the_sky_is_found_through_a_small_hole(self):
        """A black roof 3 m up, with a hole 0.1 m square."""
        strips = [([s * 50.05, 3, 0], [100, 200]) for s in (-1, 1)] + [([0, 3, s * 50.05], [0.1, 100]) for s in (-1, 1)]
        roof = [{"shape": "quad", "position": at, "size": size, "material": "k"} for at, size in strips]
        walls = [{"shape": "quad", "position": at, "size": [8, 8], "rotation_deg": turn, "material": "k"}
                 for s in (-3, 3) for at, turn in (([s, -1, 0], [0, 0, 90]), ([0, -1, s], [90, 0, 0]))]
        scene = over_floor(roof + walls, {"k": BLACK}, sky={"color": 1000})
        self.assert_shows(scene, 0.5 / np.pi * 1000 * 0.01 / 9, tolerance=0.03)

    def test_a_sky_image_with_a_sun_lights_a_floor(self):
        sky = np.ones((64, 128, 3))
        sky[16, 40] = 1e5
        write_image(self.folder / "sun.exr", sky)
        zenith = 16.5 / 64 * np.pi
        beam = 1e5 * (np.pi / 64) ** 2 * np.sin(zenith) * np.cos(zenith)
        self.assert_shows(over_floor(sky={"image": "sun.exr", "layout": "equirect"}), 0.5 * (1 + beam / np.pi), slack=2e-3)

    def test_a_mirror_throws_a_lamps_image_on_the_floor(self):
        """The lamp at (0, 1, 0) has its image at (2, 1, 0). With two bounces the floor cannot see itself."""
        mirror = {"shape": "quad", "size": [20, 20], "position": [1, 0, 0], "rotation_deg": [0, 0, 90], "material": "m"}
        scene = over_floor([mirror], {"m": MIRROR}, lights=[{"position": [0, 1, 0]}], transport={"bounces": 2})
        self.assert_shows(scene, 0.5 / np.pi * (1 + 5**-1.5))

    def test_the_error_shows_where_a_caustics_edge_is_blurred(self):
        """A sun 45° up lights the floor once, and again within 1 m of a mirror that is 1 m tall and 2 m wide."""
        mirror = {"shape": "quad", "size": [1, 2], "position": [0, 0.5, 0], "rotation_deg": [0, 0, -90], "material": "m"}
        for z in (0.03, 0.99):  # across an edge, and across a corner
            scene = over_floor([mirror], {"m": MIRROR}, sun={"direction": [1, 1, 0], "irradiance": 1},
                               transport={"bounces": 2}, image={"width": 20, "height": 1, "tolerance": 0.03},
                               camera={"type": "orthographic", "height": 0.025, "position": [1, 2, z],
                                       "target": [1, 0, z], "up": [0, 0, -1]})
            picture = self.path(scene)
            x = 0.75 + 0.025 * (np.arange(20) + 0.5)
            expected = 0.5 / np.pi * 0.5**0.5 * (1 + (x < 1))
            off, error = np.abs(picture["rgb"][0, :, 0] - expected), picture["error"][0, :, 0]
            self.assertGreater((off / expected).max(), 0.2)
            self.assertTrue(np.all(off <= 1.2 * error + 1e-6), (z, off / expected, error / expected))
            if z < 0.5:
                self.assertTrue(np.all((error <= 0.0301 * expected)[np.abs(x - 1) > 0.12]), error / expected)

    def test_two_nearly_smooth_mirrors_show_a_wide_emitter_whole(self):
        mirrors = [{"shape": "quad", "position": [0, y, -2], "rotation_deg": [45, 0, 0], "material": "m"} for y in (0, 2)]
        wall = {"shape": "quad", "size": [40, 40], "position": [0, 2, -6], "rotation_deg": [90, 0, 0], "material": "glow"}
        for roughness in 0.001, 0.03:
            materials = {"m": {**MIRROR, "roughness": roughness}, "glow": {"base_color": 1, "unlit": True}}
            self.assert_shows(looking([0, 0, 0], [0, 0, -1], [*mirrors, wall], materials), 1)

    def test_the_penumbra_of_a_straight_edge(self):
        """Half a radius behind the edge, (acos x − x·√(1 − x²))/π of the disc is left."""
        edge = 0.5 * 10 * np.tan(np.radians(1))
        roof = {"shape": "quad", "size": [100, 100], "position": [edge - 50, 10, 0], "material": "k"}
        scene = over_floor([roof], {"k": BLACK}, sun={"direction": [0, 1, 0], "angular_radius_deg": 1})
        self.assert_shows(scene, 0.195501 * 0.5 / np.pi, tolerance=0.01)
        traced = self.render(scene, "--tier", "traced", layers="shadow,error")
        self.assert_close(traced["shadow"], 0.195501, rel=0.006)
        self.assert_close(traced["rgb"], 0.195501 * 0.5 / np.pi, abs=1.4 * traced["error"].max())


class Photons(PathCase):
    """Photons are used only from 256 pixels on. Errors well under those without show that they were."""

    ALBEDO = np.array([0.5, 0.6, 0.7])
    SPOT = {"type": "spot", "position": [0.3, 0, 0], "direction": [0, 1, 0.2], "intensity": 100, "outer_cone_deg": 20}
    SPHERE = looking([0, 0, 1], [1, -1, 0], [{"shape": "sphere", "radius": 2, "material": "paint"}],
                     {"paint": {**MATT, "base_color": ALBEDO.tolist()}}, side=16, lights=[SPOT])
    FIXED = "--quiet", "--set", "image.tolerance=1e-3", "--set", "image.max_paths=256"

    def series(self, bounces):
        """Away from the spot, its flux Φ gives the radiance Φ·ρᵏ/(π·A) in each order k from 2 on."""
        flux = 100 * 2 * np.pi * (1 - np.cos(np.radians(20))) / 3
        return flux / (np.pi * 16 * np.pi) * sum(self.ALBEDO**k for k in range(2, bounces + 1))

    def test_a_sphere_spreads_a_spot_by_a_geometric_series(self):
        for bounces in 4, 100:
            options = *self.FIXED, "--set", f"transport.bounces={bounces}"
            picture, without = self.path(self.SPHERE, *options), self.path(self.SPHERE, *options, "--size", "2x2")
            self.assertLess(np.median(picture["error"]), 0.7 * np.median(without["error"]))
            self.assert_close(picture["rgb"] - self.series(bounces), 0, abs=1.4 * picture["error"].max())
            # The photons' own noise leaves the mean a standard deviation of 0.4%.
            self.assert_close(np.mean(picture["rgb"] / self.series(bounces)), 1, abs=0.013)

    def roofless_pair(self, **paint):
        """The ceiling of a room whose roof is 0.5 m too short, as it is and with photons turned off by a shadowless object."""
        sides = [([0, 1.5, z], [6, 3], [90, 0, 0]) for z in (-3, 3)] + [([x, 1.5, 0], [3, 6], [0, 0, 90]) for x in (-3, 3)]
        room = [{"shape": "quad", "position": at, "size": size, "rotation_deg": turn, "material": "paint"}
                for at, size, turn in [*sides, ([0, 0, 0], [6, 6], [0, 0, 0]), ([0.25, 3, 0], [5.5, 6], [0, 0, 0])]]
        paints = {"paint": {**MATT, "base_color": 0.7, **paint}}
        return (self.path(looking([0, 1.5, 0], [0.5, 3, -1], room + more, paints, side=16, sky={"color": 1}), *self.FIXED)
                for more in ([], [{"shape": "sphere", "position": [0, -1, 0], "radius": 0.1, "casts_shadow": False}]))

    def test_they_bring_the_sky_into_a_room_as_the_eyes_paths_do(self):
        with_them, without = self.roofless_pair()
        self.assertLess(np.median(with_them["error"]), 0.7 * np.median(without["error"]))
        self.assert_close(with_them["rgb"].mean(), without["rgb"].mean(), rel=0.04)  # seeds scatter by 1.3%

    def test_a_bumpy_room_does_without_them(self):
        write_image(self.folder / "tilt.exr", [[[0.65, 0.5, 0.977]]])
        as_it_is, without = self.roofless_pair(normal_texture="tilt.exr")
        self.assert_close(as_it_is["rgb"], without["rgb"], rel=1e-5)

    def test_they_carry_what_a_mirror_floor_throws_back(self):
        """A perfect mirror shows the room unfolded, with a second lamp. The pilot aims no light at it."""
        paints = {"paint": {**MATT, "base_color": 0.75}, "mirror": {"base_color": 1, "metallic": 1, "roughness": 0}}
        room = {"shape": "box", "size": [4, 6, 4], "material": "paint"}
        lamps = [{"position": [-1, y, 0], "intensity": 3} for y in (1, -1)]
        floor = {"shape": "quad", "size": [4, 4], "material": "mirror"}
        folded, unfolded = (looking([0, 1.5, 1.8], [0, 2, 0], objects, paints, side=16, lights=lights)
                            for objects, lights in (([room, floor], lamps[:1]), ([room], lamps)))
        truth = self.path(unfolded, *self.FIXED)["rgb"].mean()
        means = [self.path(folded, *self.FIXED, "--set", f"image.seed={seed}")["rgb"].mean() for seed in range(4)]
        self.assert_close(means, truth, rel=0.02)

    def test_the_rays_of_a_pixel_count_the_noise_that_they_share(self):
        """With 64 rays of 32 paths, each set of photons serves a pixel eight times."""
        options = "--quiet", "--region", "0,0,4,2", "--set", "materials.paint.base_color=0.6", "--set", "image.samples=64", \
            "--set", "image.tolerance=0.1", "--set", "image.max_paths=32"
        pictures = [self.path(self.SPHERE, *options, "--set", f"image.seed={seed}") for seed in range(6)]
        offs = [3.2 * (picture["rgb"] - self.series(100)[1]) / picture["error"] for picture in pictures]
        self.assertLess(np.sqrt(np.mean(np.square(offs))), 1.3)

    def test_the_bits_depend_on_neither_threads_nor_region(self):
        options = "--size", "20x16", "--set", "image.tolerance=0.2"
        whole = self.path(self.SPHERE, *options)["rgb"]
        np.testing.assert_array_equal(self.render(self.SPHERE, "--tier", "path", "--threads", 3, *options)["rgb"], whole)
        np.testing.assert_array_equal(self.path(self.SPHERE, *options, "--region", "15,1,2,2")["rgb"], whole[1:3, 15:17])


class Media(PathCase):
    def test_white_fog_vanishes_under_a_white_sky(self):
        scene = looking([0, 1.5, 6], [0, 1.5, 0], side=2, sky={"color": 1}, atmosphere=fog(0.1, ground_albedo=1))
        self.assert_shows(scene, 1)

    def cloud(self, *shares, **keys):
        """Grids in one place, each with its share of a forward-peaked cloud about 15 free paths across."""
        np.save(self.folder / "lumps.npy", np.random.default_rng(2).uniform(0, 1, (20, 20, 20)).astype(np.float32))
        volumes = [{"shape": "grid", "file": "lumps.npy", "size": [3, 3, 3], "position": [0, 2, 0], "scattering": 10 * share,
                    "phase": "henyey_greenstein", "g": 0.9} for share in shares]
        return looking([0, 3, 6], [0, 2, 0], side=2, fov=20, volumes=volumes, **keys)

    def test_branches_towards_the_sun_keep_a_white_cloud_white(self):
        self.assert_shows(self.cloud(1, sky={"color": 1}, sun={"direction": [1, 2, 1], "irradiance": 1e-6}), 1,
                          tolerance=0.03)

    def test_a_cloud_is_as_bright_in_one_volume_as_in_two(self):
        """With two, paths turn one by one, and read the density at each collision."""
        for air in {}, {"atmosphere": fog(0.02)}:
            one, two = (self.path(self.cloud(*shares, sun={"direction": [1, 2, -1]}, **air), "--set", "image.tolerance=0.05")
                        for shares in ([1], [0.3, 0.7]))
            self.assertLess(abs((one["rgb"] - two["rgb"])[..., 1].sum()), np.linalg.norm([one["error.G"], two["error.G"]]))

    def test_the_sky_lights_higher_orders_in_the_engine_tiers(self):
        scene = looking([0, 1, 0], [0, 2, 1], sky={"color": 1}, atmosphere=fog(0.05, ground_albedo=1, orders="all"))
        self.assert_close(self.render(scene, layers="rgb")["rgb"], 1, rel=0.04)

    def test_a_lamp_in_endless_fog(self):
        """Case's solution, for an albedo of 0.9, on rays that pass the lamp at h after t0 metres."""
        air = {**fog(0.045, ground=False, top=1e4), "height": {"scattering": 0.045, "absorption": 0.005}}
        for t0, h, expected in (10, 1, 7.3384627), (10, 5, 1.4522173), (-5, 2, 0.66279377), (60, 10, 0.13330971):
            self.assert_shows(looking([0, 0, 0], [0, 0, -1], atmosphere=air,
                                      lights=[{"position": [h, 0, -t0], "intensity": 1000}]), expected, tolerance=0.03)

    def test_an_engines_fog_covers_reflections_and_lights_nothing(self):
        air = {"model": "fog", "curve": "exp", "density": 0.1, "color": [1, 0, 0], "distance": "radial"}
        wall = {"shape": "quad", "size": [9, 9], "position": [0, 0, 3], "rotation_deg": [90, 0, 0], "material": "w"}
        mirror = {**wall, "position": [0, 0, -2], "material": "m"}
        scene = looking([0, 0, 0], [0, 0, -1], [wall, mirror], {"m": MIRROR, "w": {"base_color": 1, "unlit": True}},
                        atmosphere=air)
        self.assert_shows(scene, np.array([1, np.exp(-0.7), np.exp(-0.7)]))
        self.assert_shows(over_floor(atmosphere=air), np.array([1 - np.exp(-0.03 * np.sqrt(2)), 0, 0]))

    def test_a_mirror_shows_a_cloud_card(self):
        upright = {"size": [9, 9], "rotation_deg": [90, 0, 0]}
        objects = [{**upright, "shape": "quad", "position": [0, 0, -2], "material": "m"},
                   {**upright, "shape": "cloud", "position": [0, 0, 3], "material": "c"}]
        scene = looking([0, 0, 0], [0, 0, -1], objects,
                        {"m": MIRROR, "c": {"base_color": [1, 0, 0], "alpha": 0.25, "unlit": True}}, sky={"color": 1})
        self.assert_shows(scene, np.array([1, 0.75, 0.75]))


class TracedPatches(Case):
    def test_a_patch_of_sunlight_reflects_as_a_lamp_does(self):
        """The sun passes a hole of 0.1 m in a black screen, and meets a wall of albedo 0.8."""
        upright = {"shape": "quad", "rotation_deg": [90, 0, 0]}
        floor = {"shape": "quad", "size": [4, 4], "material": "f"}
        screen = [{**upright, "position": [x, 2 + y, 5], "size": size, "material": "k"} for s in (-5.05, 5.05)
                  for x, y, size in ((s, 0, [10, 20]), (0, s, [0.1, 10]))]
        materials = {"f": {**MIRROR, "roughness": 0.5}, "k": BLACK, "w": {"base_color": 0.8, "specular": 0},
                     "glow": {"base_color": 80 / np.pi, "unlit": True}}
        wall = {**upright, "position": [0, 2, -4], "size": [8, 8], "material": "w"}
        lit = looking([0, 1, 2], [0, 0, 0], [floor, wall, *screen], materials, side=3, fov=10,
                      sun={"direction": [0, 0, 1], "irradiance": 100})
        glowing = looking([0, 1, 2], [0, 0, 0], [floor, {**wall, "size": [0.1, 0.1], "material": "glow"}], materials,
                          side=3, fov=10)
        expected = self.render(glowing, "--tier", "traced", layers="rgb")["rgb"]
        self.assertGreater(expected.min(), 0.005)
        self.assert_close(self.render(lit, "--tier", "traced", layers="rgb")["rgb"], expected, rel=0.02)


class TracedRecursion(Case):
    def test_a_wall_looks_the_same_in_a_polished_floor(self):
        """The floor is too small for the wall to see, and nearly a perfect mirror."""
        metal = {**MIRROR, "roughness": 0.9}
        for wall, shading in (({"base_color": 0, "sheen_color": 1, "sheen_roughness": 0.8}, {}),
                              (metal, {"multiple_scattering": "scale"}), (metal, {"multiple_scattering": "kulla_conty"}),
                              (metal, {"dfg": "schlick"}), (metal, {"irradiance_blend": True}),
                              ({**metal, "roughness": 0.3, "anisotropy": 1}, {})):
            with self.subTest(shading):
                objects = [{"shape": "quad", "size": [0.2, 0.2], "position": [0, 0, -1], "material": "f"},
                           {"shape": "quad", "size": [4, 4], "rotation_deg": [90, 0, 0], "position": [0, 4, -5], "material": "w"}]
                materials = {"f": {**MIRROR, "roughness": 0.03}, "w": wall}
                direct, reflected = (
                    self.render(looking(eye, target, objects, materials, sky={"color": 1}, shading=shading), "--tier", "traced",
                                layers="rgb")["rgb"] for eye, target in (([0, 3, -4], [0, 4, -5]), ([0, 1, 0], [0, 0, -1])))
                self.assert_close(reflected, direct, rel=0.02)


class Promises(PathCase):
    ROOM = {**random_scene(3, 0.3), "image": {"width": 18, "height": 3, "tolerance": 0.4}}

    def test_the_bits_depend_on_the_seed_but_not_on_threads_or_region(self):
        whole = self.path(self.ROOM)["rgb"]
        np.testing.assert_array_equal(self.render(self.ROOM, "--tier", "path", "--threads", 3, layers="rgb")["rgb"], whole)
        np.testing.assert_array_equal(self.path(self.ROOM, "--region", "15,1,2,2")["rgb"], whole[1:3, 15:17])
        self.assertFalse(np.array_equal(self.path(self.ROOM, "--set", "image.seed=1")["rgb"], whole))

    def test_errors_cover_a_far_longer_run(self):
        ratios = np.concatenate([misses(self.path, seed, 0.4) for seed in (0, 3, 4)])
        self.assertLessEqual((ratios > 1).sum(), 2)

    def test_a_cap_on_paths_shows_in_the_error(self):
        result = self.refcast("render", self.write_json("room.json", self.ROOM), "--tier", "path", "-o", "out.exr",
                              "--set", "image.max_paths=64", "--set", "image.tolerance=0.001")
        self.assertIn("miss the tolerance", result.stderr)

    def test_the_rays_of_a_pixel_share_its_tolerance(self):
        scene = looking([0, 0, 1], [1, -1, 0], [{"shape": "box", "size": [6, 3, 5], "material": "wall"}],
                        {"wall": {**MATT, "emission": 1}})
        self.assert_shows(scene, 2, "--set", "image.samples=16", tolerance=0.005)

    def test_layers_add_up_and_explain_agrees(self):
        scene = over_floor(sky={"color": 1}, sun={"direction": [1, 1, 0]}, atmosphere=fog(0.05, ground=False))
        picture = self.path(scene, layers="all")
        self.assert_close(picture["surface"] * picture["transmittance"] + picture["inscatter"], picture["rgb"], rel=1e-6)
        told = json.loads(self.refcast("explain", "scene.json", 0, 0, "--tier", "path").stdout)
        self.assert_close(told["rgb"], picture["rgb"][0, 0], rel=1e-6)
        self.assert_close(told["paths"]["reflected"], picture["surface"][0, 0], rel=1e-6)


if __name__ == "__main__":
    unittest.main()
