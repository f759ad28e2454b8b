"""What `make install` writes works from outside the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

import jsonschema

from support import BUILD, ROOT, SANITIZED, Picture


def run(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make(*arguments):
    """Installs what is built, and builds nothing while other tests use it."""
    return run("make", "-C", ROOT, "--old-file=installables", f"BUILD={BUILD}", *arguments,
               env={"PATH": os.environ["PATH"]}, umask=0o077)


@unittest.skipIf(SANITIZED, "a sanitized build is not for installing")
class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.prefix = cls.folder / "prefix"
        make("install", f"DESTDIR={cls.folder}/stage area", f"PREFIX={cls.prefix}")
        assert not cls.prefix.exists()
        shutil.move(f"{cls.folder}/stage area{cls.prefix}", cls.prefix)
        cls.program, cls.share = cls.prefix / "bin/refcast", cls.prefix / "share"
        cls.scene = cls.share / "refcast/scenes/artistic_rayleigh.json"
        cls.commands = re.findall(r"^  (\w+) ", run(cls.program, "--help"), re.MULTILINE)

    def flags(self, *options):
        environment = {**os.environ, "PKG_CONFIG_PATH": self.prefix / "lib/pkgconfig"}
        return shlex.split(run("pkg-config", *options, "refcast", env=environment))

    def options(self, command):
        return re.findall(r"^  (?:-\w, )?(--[\w-]+)", run(self.program, "help", command), re.MULTILINE)

    def test_the_documented_program_renders_as_the_installed_command_does(self):
        source = (ROOT / "docs/api.md").read_text().split("```c\n")[1].split("```")[0]
        self.assertLessEqual(source.count("\n"), 30)
        self.assert_renders_as_the_command_does(source)

    def test_the_program_of_each_release_still_builds_and_renders(self):
        examples = sorted(ROOT.glob("tests/released/*/example.c"))
        self.assertTrue(examples)
        for example in examples:
            self.assert_renders_as_the_command_does(example.read_text())

    def assert_renders_as_the_command_does(self, source):
        (self.folder / "example.c").write_text(source)
        run(self.program, "render", self.scene, "--size", "320x180", "--layers", "depth",
            "-o", "command.exr", cwd=self.folder)
        shared = [*self.flags("--cflags", "--libs"), f"-Wl,-rpath,{self.prefix}/lib"]
        static = [flag.replace("-lrefcast", "-l:librefcast.a")
                  for flag in self.flags("--static", "--cflags", "--libs")]
        for flags in (shared, static):
            run(os.environ.get("REFCAST_CC", "cc"), "-std=c11", "-Wall", "-Wextra", "-Werror",
                "example.c", "-o", "example", *flags, cwd=self.folder)
            self.assertEqual("librefcast.so" in run("ldd", self.folder / "example"), flags is shared)
            printed = run("./example", self.scene, "example.exr", cwd=self.folder)
            self.assertTrue((self.folder / "example.exr").read_bytes() ==
                            (self.folder / "command.exr").read_bytes())
            self.assertAlmostEqual(float(printed.split()[-1]) /
                                   Picture(self.folder / "command.exr")["G"][90, 160], 1, 5)

    def test_the_libraries_show_the_public_functions_and_nothing_else(self):
        headers = sorted((self.prefix / "include/refcast").glob("*.h"))
        declared = set(re.findall(r"^REFCAST_API[^(;]*?(\w+)\(", "".join(
            path.read_text() for path in headers), re.MULTILINE))
        self.assertTrue(all(name.startswith("refcast_") for name in declared))
        for option, name in (("-D", "librefcast.so"), ("-g", "librefcast.a")):
            listing = run("nm", option, "--defined-only", self.prefix / "lib" / name)
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)", listing, re.MULTILINE)), declared)

    def test_the_library_calls_nothing_that_prints_or_exits(self):
        called = set(re.findall(r" U (\w+)", run("nm", "-D", self.prefix / "lib/librefcast.so")))
        self.assertIn("free", called)
        self.assertFalse(called & {"exit", "_exit", "printf", "__printf_chk", "puts", "putchar", "perror",
                                   "stdout", "stderr", "_ZSt4cout", "_ZSt4cerr", "setlocale", "signal"})

    def test_each_header_stands_alone_in_c_and_cxx_and_the_main_one_has_them_all(self):
        include = self.prefix / "include"
        headers = sorted(include.rglob("*.h"))
        for compiler, standard in (("cc", "c99"), ("c++", "c++11")):
            run(compiler, "-x", standard[:-2], f"-std={standard}", "-Wall", "-Wpedantic", "-Werror",
                "-fsyntax-only", *headers)
        self.assertEqual({Path(word) for word in run("cc", "-MM", include / "refcast.h").split()
                          if word.endswith(".h")}, set(headers))

    def test_the_manual_page_has_every_command_and_option(self):
        page = (self.share / "man/man1/refcast.1").read_text().replace("\\-", "-")
        sections = {part.split()[1]: part for part in page.split(".SS\n")[1:]}
        self.assertEqual(list(sections), self.commands)
        for command in self.commands:
            for option in self.options(command):
                self.assertIn(option, sections[command])

    def test_bash_completes_commands_options_and_tiers(self):
        def complete(*words):
            return run("bash", "-c", '. "$0"; COMP_WORDS=(refcast "$@"); COMP_CWORD=$#; _refcast; '
                       'echo "${COMPREPLY[@]}"', self.share / "bash-completion/completions/refcast",
                       *words).split()

        self.assertEqual(complete("ren"), ["render"])
        self.assertEqual(complete("render", "--tier", "e"), ["exact"])
        self.assertEqual(complete("render", "sce"), [])
        for command in self.commands:
            self.assertEqual(complete(command, "--"), self.options(command))

    def test_every_scene_is_installed_and_fits_the_installed_schema(self):
        data = self.share / "refcast"
        schema = json.loads((data / "scene.schema.json").read_text())
        validator = jsonschema.validators.validator_for(schema)(schema)
        for path in (ROOT / "scenes").rglob("*.json"):
            document = json.loads((data / path.relative_to(ROOT)).read_text())
            if "cases" not in document:
                validator.validate(document)

    def test_all_may_read_it_whatever_the_umask(self):
        for path in self.prefix.rglob("*"):
            self.assertEqual(path.stat().st_mode & 0o044, 0o044, path)

    def test_uninstall_removes_every_file(self):
        prefix = self.folder / "again"
        make("install", f"DESTDIR={prefix}")
        make("uninstall", f"DESTDIR={prefix}")
        self.assertEqual([path for path in prefix.rglob("*") if not path.is_dir()], [])

    @unittest.skipUnless(shutil.which("lintian") and shutil.which("dpkg-shlibdeps"), "it needs make setup-deb")
    def test_lintian_finds_no_error_in_the_package(self):
        if "/usr/lib/" not in os.path.realpath(re.search(r"libembree\S+ => (\S+)", run("ldd", self.program))[1]):
            self.skipTest("no package holds this Embree")
        make("deb")
        version = run(self.program, "--version").split()[1]
        run("lintian", "--fail-on", "error", *BUILD.glob(f"refcast_{version}_*.deb"))

    def test_a_build_without_ieee_arithmetic_is_refused(self):
        build = self.folder / "fast"
        for flags in ("-Ofast", "-O2 -ffinite-math-only"):
            with self.assertRaisesRegex(AssertionError, "needs IEEE arithmetic"):
                make(f"BUILD={build}", f"CFLAGS={flags}", build / "obj/src/api/common.c.o")

    def test_the_source_archive_holds_every_source(self):
        make("dist", f"BUILD={self.folder}")
        stem = run(self.program, "--version").strip().replace(" ", "-")
        with tarfile.open(self.folder / f"{stem}.tar.gz") as archive:
            names = set(archive.getnames())
        sources = [ROOT / "Makefile", ROOT / "LICENSE", *ROOT.glob("src/**/*"), *ROOT.glob("scenes/**/*")]
        self.assertLessEqual({f"{stem}/{path.relative_to(ROOT)}" for path in sources if "__pycache__" not in path.parts}, names)


if __name__ == "__main__":
    unittest.main()
