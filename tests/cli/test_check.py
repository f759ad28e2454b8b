"""refcast check: suites, references, engines' images and what it writes."""

import json
import shutil
import subprocess
import unittest
import xml.etree.ElementTree as xml

import numpy as np

from diffing import AWKWARD, SCENE, DiffCase
from support import Picture, relabel_build


class Check(DiffCase):
    def setUp(self):
        super().setUp()
        self.write_json("scene.json", SCENE)
        (self.folder / "engine").mkdir()

    def suite(self, *cases, **keys):
        cases = [{"name": "a", "scene": "scene.json", **case} for case in cases or [{}]]
        self.write_json("suite.json", {"references": "truth", "cases": cases, **keys})

    def check(self, *options, status=0):
        result = json.loads(self.refcast("check", "suite.json", "--json", "-", *options, status=status).stdout)
        self.assertEqual(result["passed"], status == 0)
        return result["cases"]

    def stored(self, name="a"):
        return self.folder / "truth" / f"{name}.exr"

    def test_references_change_only_with_update(self):
        self.suite()
        self.assertIn("--update", self.check(status=2)[0]["error"])
        self.assertFalse(self.stored().exists())
        self.assertEqual(self.check("--update")[0]["status"], "updated")
        self.assertEqual(self.check("--self")[0]["status"], "passed")
        before = self.stored().read_bytes()
        self.write_json("scene.json", {**SCENE, "sky": {"color": 0.4}})
        self.assertIn("stale", self.check("--self", status=1)[0]["notes"][-1])
        self.assertEqual(self.stored().read_bytes(), before)
        self.check("--update")
        self.check("--self")

    def test_refcast_is_compared_with_itself_only_on_request(self):
        self.suite({"image": "engine/a.exr"}, {"name": "b"})
        self.check("--update", status=2)
        self.save("engine/a.exr", 1.00001 * Picture(self.stored())["rgb"])
        a, b = self.check(status=2)
        self.assertEqual((a["status"], b["status"]), ("passed", "error"))
        self.assertIn("--self", b["error"])
        self.check("--self")
        self.assertIn("engine/b.exr", self.check("--self", "--images", "engine", status=2)[1]["error"])

    def update(self, *options):
        """The status, and whether the file was written."""
        before = self.stored().stat()
        status = self.check("--update", *options)[0]["status"]
        after = self.stored().stat()
        return status, (before.st_ino, before.st_mtime_ns) != (after.st_ino, after.st_mtime_ns)

    def test_an_update_skips_a_reference_only_if_it_is_whole_and_current(self):
        self.save("sky.exr", np.ones((1, 2, 3)))
        self.write_json("scene.json", {**SCENE, "sky": {"image": "sky.exr"}})
        self.suite()
        self.check("--update")
        self.assertIn("1 current", self.refcast("check", "suite.json", "--update").stdout)

        def patch(at, data):
            stored = self.stored().read_bytes()
            self.stored().write_bytes(stored[:at(stored)] + data + stored[at(stored) + len(data):])

        for change in [lambda: self.save("sky.exr", np.full((1, 2, 3), 2.0)),
                       lambda: self.refcast("render", "scene.json", "--layers", "error", "--half", "-o", self.stored()),
                       lambda: self.suite({"layers": {"depth": {}}}),
                       lambda: self.suite({"options": {"frame": 1}}),
                       lambda: self.suite({"options": {"size": [16, 48]}}),
                       lambda: patch(lambda stored: stored.index(b"refcast.version\0") + 27, b"9"),
                       lambda: patch(lambda stored: len(stored) - 3000, b"rotten"),
                       lambda: self.stored().write_bytes(self.stored().read_bytes()[:-1])]:
            self.assertEqual(self.update(), ("current", False))
            change()
            self.assertEqual(self.update(), ("updated", True))
        self.assertEqual(self.update("--force"), ("updated", True))
        self.assert_refused(["check", "suite.json", "--force"], "--update")

    def test_an_update_trusts_neither_changed_pixels_nor_those_of_another_build(self):
        self.suite()
        self.check("--update")
        true = self.tamper()
        self.assertEqual(self.update(), ("updated", True), "the checksum shows the change")
        relabel_build(self.stored())
        self.assertEqual(self.update(), ("current", False), "no bit has moved")
        self.tamper()
        self.assertEqual(self.update(), ("updated", True))
        self.assert_close(Picture(self.stored())["rgb"], true)

    def test_an_update_keeps_files_that_are_not_its_own(self):
        self.suite({}, {"name": "b", "image": "./truth/a.exr"})
        self.assert_refused(["check", "suite.json", "--update"], '"a" is also an input of case "b"')
        self.suite({}, {"name": "b", "reference": "./truth/a.exr"})
        self.assert_refused(["check", "suite.json", "--update"], 'both "a" and "b"')
        self.stored().parent.mkdir()
        before = self.save(self.stored(), np.ones((1, 2, 3))).read_bytes()
        self.suite()
        self.assertIn("--force", self.check("--update", status=2)[0]["error"])
        self.assertEqual(self.stored().read_bytes(), before)
        self.assertEqual(self.update("--force"), ("updated", True))

    def test_an_update_keeps_a_file_that_it_cannot_decode_unless_that_is_its_own_or_empty(self):
        self.suite()
        self.check("--update")
        own = self.stored().read_bytes()
        foreign = self.save("foreign.exr", np.ones((40, 2, 3))).read_bytes()
        for data, cause in [(b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"), (b"notes", "not an EXR"),
                            (foreign[:-9], "cut short"), (own[:40], "header is damaged")]:
            self.stored().write_bytes(data)
            self.assertRegex(self.check("--update", status=2)[0]["error"], f"a.exr: .*{cause}.*--force")
            self.assertEqual(self.stored().read_bytes(), data)
            self.assertEqual(self.update("--force"), ("updated", True))
        for data in (b"", own[:-9]):
            self.stored().write_bytes(data)
            self.check("--update")
            self.assertEqual(self.stored().read_bytes(), own)

    def tamper(self):
        """Doubles the stored pixels under the same header, and returns the true ones."""
        true = Picture(self.stored())
        header = {a.name: a.value for a in true.spec.extra_attribs if a.name.startswith("refcast.")}
        self.save(self.stored(), 2 * np.dstack(list(true.channels.values())), names=true.channels, **header)
        return true["rgb"]

    def test_a_case_without_an_image_always_renders(self):
        self.suite()
        self.check("--update")
        self.tamper()
        self.assertEqual(self.check("--self", status=1)[0]["layers"][0]["diagnosis"][0]["cause"], "scaled")

    def test_a_case_with_an_image_reuses_its_reference_until_that_is_stale(self):
        self.suite()
        self.check("--update")
        true = self.tamper()
        self.save("engine/a.exr", 2 * true)
        self.suite({"image": "engine/a.exr"})
        self.check()
        before = self.stored().read_bytes()
        self.suite({"image": "engine/a.exr", "options": {"set": {"probes.0.name": "renamed"}}})
        self.assertIn("stale", self.check(status=1)[0]["notes"][0])
        self.save("engine/a.exr", true)
        self.check()
        self.assertEqual(self.stored().read_bytes(), before)

    def test_layers_have_their_own_limits_reasons_and_files(self):
        layers = {"depth": {"rel": 0.5, "reason": "coarse"}, "shadow": {"mask": "edges", "reason": "hard edges"}}
        self.suite({"layers": layers, "limits": {"rel": 0.01}}, limits={"rel": 0.9, "abs": 0.001})
        self.check("--update")
        true = Picture(self.stored())
        self.save("engine/a.exr", np.dstack([true["rgb"], 1.2 * true["Z"]]), names="RGBZ")
        self.assertIn('no channel "shadow.Y" to compare as shadow', self.check("--images", "engine", status=2)[0]["error"])
        self.save("engine/a.shadow.png", 1 - true["shadow"], "uint8")
        results = self.check("--images", "engine", status=1)[0]["layers"]
        self.assertEqual([(r["layer"], r["passed"], r["limits"]["rel"], r["limits"]["abs"]) for r in results],
                         [("rgb", True, 0.01, 0.001), ("depth", True, 0.5, 0.001), ("shadow", False, 0.01, 0.001)])
        summary = self.refcast("check", "suite.json", "--images", "engine", status=1).stdout
        self.assertRegex(summary, r"(?s)FAILED +a \(.*% excused\).*layer shadow.*hard edges.*0 passed, 1 failed")
        self.assertNotIn("coarse", summary)
        self.save("engine/a.shadow.png", true["shadow"], "uint16")
        self.assertNotIn("note", self.refcast("check", "suite.json", "--images", "engine").stdout)

    def test_layers_are_reported_in_the_order_of_the_suite(self):
        self.suite({"layers": {"depth": {}, "rgb": {"image": "engine/a.exr"}, "shadow": {}}})
        self.render(SCENE, "--set", "sky.color=2", layers="depth,shadow")
        (self.folder / "out.exr").rename(self.folder / "engine/a.exr")
        self.check("--update", status=1)
        self.assertEqual([(r["layer"], r["passed"]) for r in self.check(status=1)[0]["layers"]],
                         [("depth", True), ("rgb", False), ("shadow", True)])

    def test_options_are_those_of_render(self):
        self.suite({"options": {"size": [20, 10], "set": {"sky.color": 2}}},
                   options={"tier": "traced", "size": [9, 9], "samples": 4, "set": {"sun.irradiance": 1}})
        self.check("--update")
        self.render(SCENE, "--tier", "traced", "--size", "20x10", "--samples", 4, "--set", "sky.color=2",
                    "--set", "sun.irradiance=1", layers="error")
        self.assertEqual(self.stored().read_bytes(), (self.folder / "out.exr").read_bytes())

    def test_a_missing_or_broken_file_never_passes_and_other_cases_still_run(self):
        self.suite({}, {"name": "b"}, {"name": "c"}, {"name": "d"})
        self.check("--update")
        self.stored("b").write_bytes(self.stored().read_bytes()[:-1])
        self.suite({"image": "absent.exr"}, {"name": "b"}, {"name": "c", "scene": "absent.json"}, {"name": "d"})
        self.assertEqual([c["status"] for c in self.check("--self", "--junit", "j.xml", status=2)], ["error"] * 3 + ["passed"])
        self.assertEqual(len(xml.parse(self.folder / "j.xml").findall(".//testcase/error")), 3)
        self.assertIn("engine/d.exr", self.check("--images", "engine", "--case", "d", status=2)[0]["error"])

    def test_a_mistyped_mask_is_named_as_one(self):
        self.suite(limits={"mask": "egdes"})
        self.check("--update")
        self.assertRegex(self.check("--self", status=2)[0]["error"], 'mask is not "edges".*egdes')

    def test_a_suite_that_would_prove_nothing_or_lose_a_file_is_refused(self):
        self.suite()
        self.check("--update")
        for options, words in [(["--images", "truth"], "also its input"), (["--case", "z*"], "no case"),
                               (["--junit", "truth/a.exr"], "also an input"), (["--report", "scene.json"], "also an input")]:
            self.assert_refused(["check", "suite.json", *options], words)
        for cases, words in [([{}, {}], "same name"), ([{"limits": {"max_flop": 1}}], 'did you mean "max_flip"'),
                             ([{"name": "../a"}], "slash"), ([{"reference": "scene.json"}], "also its input")]:
            self.suite(*cases)
            self.assert_refused(["check", "suite.json", "--update"], words)
        self.assert_refused(["check", self.write_json("suite.json", {"cases": []})], "empty")

    def test_a_copy_of_the_reference_is_no_engines_image(self):
        self.suite({"layers": {"depth": {}}})
        self.check("--update")
        true = Picture(self.stored())
        image = self.folder / "engine/a.exr"
        for copy in [lambda: shutil.copy(self.stored(), image),
                     lambda: subprocess.run(["oiiotool", self.stored(), "-d", "half", "-o", image], check=True),
                     lambda: self.refcast("render", "scene.json", "--layers", "all", "-o", image)]:
            copy()
            self.assertIn("copy of the reference", self.check("--images", "engine", status=2)[0]["error"])
        image.rename(self.folder / "engine/a.depth.exr")
        self.save(image, true["rgb"])
        self.assertIn("a.depth.exr: it is a copy", self.check("--images", "engine", status=2)[0]["error"])
        shutil.copy(self.stored(), image)
        self.suite({"options": {"set": {"probes.0.name": "stale"}}})
        self.assertIn("copy of the reference", self.check("--images", "engine", status=2)[0]["error"])

    def test_a_leftover_file_cannot_hide_the_cases_own(self):
        self.suite({"layers": {"depth": {}}})
        self.check("--update")
        true = Picture(self.stored())
        self.save("engine/a.rgb.exr", true["rgb"])
        self.save("engine/a.depth.exr", true["Z"])
        self.check("--images", "engine")
        self.save("engine/a.exr", 0 * true["rgb"])
        self.assert_refused(["check", "suite.json", "--images", "engine"], "both engine/a.exr and engine/a.rgb.exr")
        (self.folder / "engine/a.rgb.exr").unlink()
        self.save("engine/a.exr", np.dstack([true["rgb"], 0 * true["rgb"][..., 0]]), names="RGBZ")
        self.assert_refused(["check", "suite.json", "--images", "engine"], "both engine/a.exr and engine/a.depth.exr")

    def gate(self, limits, status, colour=1.0, depth=1.0, **case):
        """The case's record, for an engine whose picture and depth are scaled."""
        self.suite({"layers": {"depth": {}}})
        self.check("--update")
        true = Picture(self.stored())
        self.save("engine/a.exr", np.dstack([colour * true["rgb"], depth * true["Z"]]), names="RGBZ")
        self.suite({"layers": {"depth": {}}, **case}, limits=limits)
        return self.check("--images", "engine", status=status)[0]

    def test_limits_may_be_percentages_and_may_not_switch_the_gate_off(self):
        limits = self.gate({"rel": "2%", "max_bad": "1%", "max_block": "10%"}, 0, 1.019)["layers"][1]["limits"]
        self.assertEqual([limits[key] for key in ("rel", "max_bad", "max_block")], [0.02, 0.01, 0.1])
        self.gate({"rel": "2%"}, 1, 1.021)
        for key, value in ("rel", 2), ("max_bad", 1), ("max_block", 1), ("max_flip", 1), ("max_bad", 2):
            self.assertIn(f"write {value}%", self.gate({key: value}, 2, 0)["error"])
        self.assertIn("black", self.gate({"abs": 100}, 2)["error"])
        self.assertIn("off", self.gate({"max_bad": 0.01}, 2, layers={"depth": {"max_bad": 1}})["error"])
        self.suite({"limits": {"rel": "two"}})
        self.assert_refused(["check", "suite.json"], "suite.json", 'limits.rel is "two"')

    def test_a_suite_may_lift_a_limit_while_another_decides(self):
        lifted = {"rgb": {"max_bad": 1, "max_block": 1, "max_flip": 0.3}, "depth": {}}
        above = {"rel": 0.001, "max_bad": 0.01, "max_block": 0.1}
        self.gate(above, 0, 1.05, layers=lifted)
        self.gate(above, 1, 0, layers=lifted)

    def test_a_suites_ssim_does_not_pass_a_wrong_depth(self):
        self.gate({"min_ssim": 0.9}, 0, colour=1.01)
        self.assertEqual([r["passed"] for r in self.gate({"min_ssim": 0.9}, 1, depth=1.3)["layers"]], [True, False])

    def test_a_list_of_masks_combines(self):
        corner = np.zeros((32, 48))
        corner[:4, :4] = 1
        self.save("corner.png", corner, "uint8")
        self.suite(limits={"mask": ["Edges", "corner.png"]})
        self.check("--update")
        true = Picture(self.stored())
        self.save("engine/a.exr", true["rgb"] + corner[..., None])
        layer = self.check("--images", "engine")[0]["layers"][0]
        self.assertEqual(layer["excused_fraction"], np.maximum(corner, true["edge"] > 0.5).mean())
        self.assert_refused(["check", "suite.json", "--images", "engine", "--json", "corner.png"], "also an input")

    def test_a_run_that_cannot_start_leaves_no_earlier_pass(self):
        outputs = "--self", "--junit", "j.xml", "--json", "j.json", "--report", "r.html"
        mistyped = [(None, options, "command line") for options in
                    (["--imags", "a"], ["b.json"], ["--shard", "x"], ["--threads", "x"], ["--images=a", "--images=b"])]
        for text, options, words in [("{", [], "suite.json"), (None, ["--case", "z"], "no case"), *mistyped]:
            self.suite()
            self.check("--update")
            self.refcast("check", "suite.json", *outputs)
            suite = xml.parse(self.folder / "j.xml").find("testsuite")
            self.assertEqual((suite.get("errors"), suite.get("time")), ("0", suite[0].get("time")))
            self.assertGreater(float(suite.get("time")), 0)
            if text:
                (self.folder / "suite.json").write_text(text)
            self.refcast("check", "suite.json", *options, *outputs, status=2)
            suite = xml.parse(self.folder / "j.xml").find("testsuite")
            self.assertEqual(suite.get("errors"), "1")
            self.assertIn(words, suite.find("testcase/error").get("message"))
            self.assertIs(json.loads((self.folder / "j.json").read_text())["passed"], False)
            self.assertIn('"status":"error"', (self.folder / "r.html").read_text())
        before = (self.folder / "scene.json").read_bytes()
        self.refcast("check", "absent.json", "--junit", "scene.json", "--json", "scene.json", status=2)
        self.assertEqual((self.folder / "scene.json").read_bytes(), before)
        self.refcast("check", "absent.json", "--junit", "new.xml", status=2)
        self.assertEqual(xml.parse(self.folder / "new.xml").find("testsuite").get("errors"), "1")

    def test_shards_split_the_cases(self):
        self.suite(*({"name": name} for name in "abcde"), options={"size": [4, 4]})
        shards = ["".join(c["name"] for c in self.check("--update", "--shard", f"{i}/2")) for i in (0, 1)]
        self.assertEqual(shards, ["ace", "bd"])

    def test_a_name_stays_text(self):
        self.suite({"name": AWKWARD, "reason": "]]>\1"})
        self.check("--update")
        self.save(f"engine/{AWKWARD}.exr", Picture(self.stored(AWKWARD))["rgb"][::-1])
        result = self.refcast("check", "suite.json", "--images", "engine", "--junit", "j.xml", "--json", "j.json", status=1)
        self.assertIn(f"FAILED  {AWKWARD}\n", result.stdout)
        self.assertEqual(json.loads((self.folder / "j.json").read_text())["cases"][0]["name"], AWKWARD)
        suite = xml.parse(self.folder / "j.xml").find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("failures"), suite[0].get("name")), ("1", "1", AWKWARD))
        self.assertRegex(suite[0].find("failure").text, r"(?s)\]\]>.*flipped_y")


if __name__ == "__main__":
    unittest.main()
