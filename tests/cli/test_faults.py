"""Limits, scarce memory, full disks and signals."""

import bisect
import os
import resource
import signal
import socket
import struct
import subprocess
import unittest
from pathlib import Path

import numpy as np

from meshes import Gltf, ply
from support import REFCAST, SANITIZED, Case, Picture, write_image

PLAIN = {"image": {"width": 8, "height": 8}, "camera": {"position": [0, 0, 1], "target": [0, 0, 0]},
         "sky": {"color": 1}}
RENDER = ("render", "scene.json", "-o", "out.exr")
# ASan reserves terabytes of addresses, and is several times slower.
CAPS = {} if SANITIZED else {"AS": 500 << 20, "CPU": 1}


def limited(**limits):
    def apply():
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, "RLIMIT_" + name), (value, value))
    return apply


class Limits(Case):
    def assert_over(self, keys, cause):
        """Within a second of CPU time and 500 MB of addresses."""
        if keys is not None:
            self.write_json("scene.json", {**PLAIN, **keys})
        result = self.refcast(*RENDER, "--threads", 1, status=2, preexec_fn=limited(**CAPS))
        self.assertRegex(result.stderr, "scene.json: .*" + cause)

    def file(self, name, data):
        (self.folder / name).write_bytes(data)
        return name

    def test_image_size(self):
        self.assert_over({"image": {"width": 65537}}, "image.width .*65536")
        self.assert_over({"image": {"width": 16385, "height": 16384}}, "268435456")

    def test_map_sizes(self):
        self.assert_over({"sun": {"direction": [0, 1, 0], "shadow": {"resolution": 16385}}}, "16384")
        self.assert_over({"probes": [{"capture": [0, 0, 0], "resolution": 8193}]}, "8192")

    def test_probes(self):
        self.assert_over({"probes": [{"capture": [i, 0, 0]} for i in range(4097)]}, "limit is 4096")

    def test_suite_cases(self):
        self.write_json("suite.json", {"cases": [{"name": "a", "scene": "a"}] * 100_001})
        result = self.refcast("check", "suite.json", "--self", "--threads", 1, status=2, preexec_fn=limited(**CAPS))
        self.assertIn("limit is 100000", result.stderr)

    def test_sizes_that_an_image_file_claims(self):
        png = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4s2I9x", 13, b"IHDR", 60000, 30000)
        for data in (png, b"PF\n60000 30000\n-1\n", b"#?RGBE\n\n-Y 30000 +X 60000\n"):
            self.assert_over({"sky": {"image": self.file("sky", data)}}, "limit is 65536 a side")

    def test_triangles_of_shapes(self):
        boxes = [{"shape": "box", "segments": 2048 - i} for i in range(13)]
        self.assert_over({"objects": boxes}, "is 100000000")

    def test_triangles_of_terrains(self):
        terrain = {"shape": "terrain", "noise": {"resolution": 6000}}
        self.assert_over({"objects": [terrain] * 2}, "is 100000000")

    def test_triangles_that_a_mesh_file_claims(self):
        model = Gltf()
        for _ in range(11):
            model.node(model.square())
            model.document["accessors"][model.primitive()["indices"]]["count"] = 30_000_000
        files = {"a.glb": (model.binary(), "110000000 triangles; the limit is 100000000"),
                 "a.ply": (ply("binary").replace(b"face 2", b"face 400000000"), "the limit is"),
                 "b.ply": (ply("binary").replace(b"face 2", b"face 90000000"), "cut short")}
        for name, (data, cause) in files.items():
            self.assert_over({"objects": [{"shape": "mesh", "file": self.file(name, data)}]}, cause)

    def test_nesting(self):
        self.file("scene.json", b"[" * 1_000_000)
        self.assert_over(None, "depth")

    def test_file_sizes(self):
        os.truncate(self.folder / self.file("sky.exr", b""), 17 << 30)
        self.assert_over({"sky": {"image": "sky.exr"}}, "the limit is 16384 MiB")
        os.truncate(self.folder / "scene.json", 257 << 20)
        self.assert_over(None, "the limit is 256 MiB")

    def test_an_endless_input_is_not_waited_for(self):
        os.mkfifo(self.folder / "pipe.exr")
        for name in ("pipe.exr", "/dev/zero"):
            self.assert_over({"sky": {"image": name}}, "not a regular file")


@unittest.skipIf(SANITIZED, "ASan cannot run under a memory cap")
class Memory(Case):
    def test_too_little_is_an_error_at_every_stage(self):
        large = [{"objects": [{}] * 3_000_000},
                 {"image": {"width": 16384, "height": 16384}},
                 {"objects": [{"shape": "terrain", "noise": {"resolution": 7000}}]},
                 {"objects": [{"shape": "box", "segments": 512 + i} for i in range(20)]},
                 {"objects": [{"shape": "box"}], "atmosphere": {"model": "artistic"},
                  "sun": {"direction": [0, 1, 0], "shadow": {"resolution": 16384}}},
                 {"objects": [{"shape": "box"}], "probes": [{"capture": [0, 0, 2], "resolution": 8192}]}]
        for keys in large:
            with self.subTest(keys=list(keys)):
                self.write_json("scene.json", {**PLAIN, **keys})
                result = self.refcast(*RENDER, "--threads", 1, status=2,
                                      preexec_fn=limited(AS=CAPS["AS"]))
                self.assertIn("out of memory", result.stderr)

    def test_no_cap_near_embrees_own_needs_ends_in_a_crash(self):
        """The caps close in on the least that suffices, and then sweep the stretch below it."""
        def status(cap_mb):
            return subprocess.run([REFCAST, "check", "suite.json", "--update", "--force", "--threads", "2"],
                                  cwd=self.folder, capture_output=True, timeout=60,
                                  preexec_fn=limited(AS=cap_mb << 20, STACK=8 << 20)).returncode

        self.write_json("suite.json", {"cases": [{"name": name, "scene": "scene.json"} for name in "ab"]})
        self.write_json("scene.json", {**PLAIN, "objects": [{"shape": "terrain", "noise": {"resolution": 120}}]})
        enough = bisect.bisect(range(1000), False, key=lambda cap_mb: status(cap_mb) == 0)
        statuses = [status(cap_mb) for cap_mb in (*range(enough - 16, enough + 1), 1000)]
        self.assertEqual(set(statuses) - {127}, {0, 2}, statuses)  # 127 is the loader's

    def test_threads_that_cannot_start_do_not_read_as_a_difference(self):
        self.write_json("scene.json", {**PLAIN, "image": {"width": 512, "height": 512}})
        result = self.refcast(*RENDER, "--threads", 1024, status=2,
                              preexec_fn=limited(AS=CAPS["AS"], STACK=8 << 20))
        self.assertRegex(result.stderr, r"refcast: out of memory or threads; try fewer --threads\n$")

    @unittest.skipUnless(os.geteuid() == 0, "it needs a user with no other process")
    def test_a_cap_on_processes_gives_an_error_or_an_image_and_never_an_abort(self):
        self.write_json("scene.json", {**PLAIN, "objects": [{"shape": "terrain", "noise": {"resolution": 400}}]})
        self.folder.chmod(0o777)
        (self.folder / "scene.json").chmod(0o644)
        program = os.open(REFCAST, os.O_RDONLY)
        self.addCleanup(os.close, program)
        for cap, status in ((1, 2), (2, 0)):
            self.refcast(*RENDER, "--threads", 2, status=status, executable=f"/proc/self/fd/{program}",
                         pass_fds=[program], user=2 ** 15 + os.getpid() % 2 ** 14, preexec_fn=limited(NPROC=cap))


class Outputs(Case):
    def setUp(self):
        super().setUp()
        self.render(PLAIN)
        self.output = self.folder / "out.exr"
        self.earlier = self.output.read_bytes()

    def assert_untouched(self):
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.exr", "scene.json"])
        self.assertEqual(self.output.read_bytes(), self.earlier)

    def test_a_write_that_runs_out_of_room_harms_nothing(self):
        for name in ("out.exr", "new.exr"):
            result = self.refcast("render", "scene.json", "-o", name, status=2,
                                  preexec_fn=limited(FSIZE=100))
            self.assertIn(name + ": cannot write", result.stderr)
        self.assert_refused(["render", "scene.json", "-o", "/dev/full"], "No space left")
        self.assert_untouched()

    def test_room_that_runs_out_while_rows_are_still_being_encoded_harms_nothing(self):
        large = ["--size", "400x1000", "--compression", "none", "--threads", 3]
        self.refcast("render", "scene.json", "-o", "whole.exr", *large)
        size = (self.folder / "whole.exr").stat().st_size
        (self.folder / "whole.exr").unlink()
        for room in (size // 2, size - 1):
            result = self.refcast(*RENDER, *large, status=2, preexec_fn=limited(FSIZE=room))
            self.assertIn("out.exr: cannot write: File too large", result.stderr)
            self.assert_untouched()

    def test_a_full_standard_output_is_a_failure(self):
        with open("/dev/full", "w") as full:
            result = subprocess.run([REFCAST, "schema"], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(result.returncode, 2)

    def test_an_unwritable_folder_or_file_is_refused_before_rendering(self):
        # Root may write anywhere, so it runs as nobody, who may not reach the program by its path.
        program = os.open(REFCAST, os.O_RDONLY)
        self.addCleanup(os.close, program)
        self.addCleanup(self.folder.chmod, 0o700)
        (self.folder / "scene.json").chmod(0o644)
        for folder_mode, file_mode in ((0o555, 0o666), (0o777, 0o444)):
            self.folder.chmod(folder_mode)
            self.output.chmod(file_mode)
            result = self.refcast(*RENDER, "--stats", status=2, executable=f"/proc/self/fd/{program}",
                                  pass_fds=[program], user=65534 if os.geteuid() == 0 else None)
            self.assertIn("out.exr: cannot write: Permission denied", result.stderr)
            self.assertNotIn("writing", result.stderr)
        self.assert_refused(["render", "scene.json", "-o", "no/out.exr"], "No such file")
        self.assert_untouched()

    def test_a_replaced_file_keeps_its_permissions_and_a_link_stays_a_link(self):
        self.output.chmod(0o640)
        (self.folder / "link.exr").symlink_to("out.exr")
        self.refcast("render", "scene.json", "-o", "link.exr", "--set", "sky.color=2")
        self.assert_close(Picture(self.output)["rgb"], 2)
        self.assertEqual(self.output.stat().st_mode & 0o777, 0o640)
        self.output.unlink()
        self.refcast("render", "scene.json", "-o", "link.exr", "--layers", "all")
        self.assertEqual(self.output.read_bytes(), self.earlier)

    @unittest.skipUnless(os.geteuid() == 0, "only root can make another user's file")
    def test_a_replaced_file_keeps_its_owner_or_at_least_its_group(self):
        program = os.open(REFCAST, os.O_RDONLY)
        self.addCleanup(os.close, program)
        self.folder.chmod(0o777)
        (self.folder / "scene.json").chmod(0o644)
        os.chown(self.output, 4001, 4002)
        self.output.chmod(0o660)
        for user, owner in ((0, 4001), (4003, 4003)):
            self.refcast(*RENDER, executable=f"/proc/self/fd/{program}", pass_fds=[program], user=user,
                         group=user, extra_groups=[4002])
            status = self.output.stat()
            self.assertEqual((status.st_uid, status.st_gid, status.st_mode & 0o777), (owner, 4002, 0o660))

    def test_an_output_that_is_an_input_is_refused_by_any_name(self):
        self.refcast(*RENDER, "--size", "8x4")
        self.earlier = self.output.read_bytes()
        os.link(self.output, self.folder / "hard.exr")
        (self.folder / "soft.exr").symlink_to("out.exr")
        self.write_json("scene.json", {**PLAIN, "sky": {"image": "out.exr"}})
        for name in ("./out.exr", "hard.exr", "soft.exr"):
            self.assert_refused(["render", "scene.json", "-o", name], "input")
        self.assert_refused(["diff", "out.exr", "out.exr", "--json", "a", "--report", "./a"], "two outputs")
        self.assert_refused(["merge", "out.exr", "-o", "soft.exr"], "input")
        self.assert_refused(["diff", "out.exr", "out.exr", "--json", "hard.exr"], "input")
        self.assertEqual(self.output.read_bytes(), self.earlier)

    def test_half_never_writes_an_infinity_for_a_finite_value(self):
        self.assert_refused([*RENDER, "--half", "--set", "sky.color=65520"], "half")
        self.assert_untouched()
        self.assert_close(self.render(PLAIN, "--half", "--set", "sky.color=65504")["rgb"], 65504)

    def is_writing(self, process):
        try:
            names = [os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
        except OSError:
            return False
        return any(name.startswith(str(self.folder.resolve())) and "scene" not in name for name in names)

    def test_a_signal_during_the_write_leaves_the_old_file_or_the_whole_new_one(self):
        command = [REFCAST, *RENDER, "--size", "1500x1000", "--compression", "none", "--threads", "2"]
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            for _ in range(20):  # on a busy machine the write can slip by unseen
                self.output.write_bytes(self.earlier)
                process = subprocess.Popen(command, cwd=self.folder, preexec_fn=lambda: signal.signal(
                    signal.SIGINT, signal.SIG_DFL))
                while process.poll() is None and not self.is_writing(process):
                    pass
                process.send_signal(number)
                if process.wait() != 0:
                    break
            self.assertEqual(process.returncode, -number)
            strays = set(os.listdir(self.folder)) - {"out.exr", "scene.json"}
            self.assertLessEqual(len(strays), number == signal.SIGKILL)
            if self.output.read_bytes() != self.earlier:
                self.assertGreater(self.output.stat().st_size, 1500 * 1000 * 12)


class Descriptors(Case):
    def setUp(self):
        super().setUp()
        self.render(PLAIN, layers="depth")
        self.image = (self.folder / "out.exr").read_bytes()
        self.command = [str(REFCAST), "render", "scene.json", "--layers", "depth", "-o"]

    def shell(self, script):
        """Returns the log. In the script, "$@" renders to the name that follows it."""
        subprocess.run(["bash", "-ec", script, "bash", *self.command], cwd=self.folder, check=True)
        return (self.folder / "log").read_bytes()

    def test_an_output_joins_what_its_descriptor_is_writing(self):
        (self.folder / "link").symlink_to("/dev/stdout")
        for name in ("/dev/stdout", "/dev/stderr", "/dev/fd/5", "/proc/self/fd/1", "/proc/thread-self/fd/1", "link"):
            for redirection in (">", ">>"):
                log = self.shell(f'rm -f log; {{ echo before; "$@" {name}; echo after; }} {redirection} log 2>&1 5>&1')
                self.assertTrue(log == b"before\n" + self.image + b"after\n", (name, redirection))

    def test_another_process_keeps_its_log_too(self):
        log = self.shell('exec 5>> log; echo before >&5; "$@" /proc/$$/fd/5 5>&-; echo after >&5')
        self.assertTrue(log == b"before\n" + self.image + b"after\n")

    def test_a_verdict_is_added_to_a_log(self):
        write_image(self.folder / "engine.exr", np.full((8, 8, 3), 1.00001))
        log = self.shell('echo before > log; "$1" diff out.exr engine.exr --json /dev/stdout >> log').decode()
        self.assertRegex(log, r'(?s)^before\n.*"passed": true')

    def test_a_slow_reader_of_a_socket_that_does_not_block_gets_all(self):
        large = ["--size", "600x400", "--compression", "none"]
        ours, theirs = socket.socketpair()
        with ours, theirs:
            theirs.setblocking(False)
            process = subprocess.Popen([*self.command, "/dev/stdout", *large], cwd=self.folder, stdout=theirs)
            theirs.close()
            received = b"".join(iter(lambda: ours.recv(512), b""))
        self.assertEqual(process.wait(), 0)
        self.refcast(*self.command[1:], "out.exr", *large)
        self.assertTrue(received == (self.folder / "out.exr").read_bytes())

    def test_a_descriptor_that_is_closed_or_only_read_is_refused(self):
        for name in ("/dev/stdin", "/dev/fd/77"):
            with open(self.folder / "out.exr") as source:
                result = self.refcast("render", "scene.json", "-o", name, stdin=source, status=2)
            self.assertIn(name + ": cannot write: Bad file descriptor", result.stderr)
        self.assertTrue((self.folder / "out.exr").read_bytes() == self.image)


@unittest.skipIf(SANITIZED, "ASan must be the first library loaded")
class Drafts(Case):
    """The program under tests/cli/file_system.c, which stands in for NFS and for bad luck."""

    def setUp(self):
        super().setUp()
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", self.folder / "shim.so",
                        Path(__file__).with_name("file_system.c")], check=True)
        self.write_json("scene.json", PLAIN)
        self.output = self.folder / "out.exr"

    def start(self, color, name="out.exr", **faults):
        process = subprocess.Popen(
            [REFCAST, "render", "scene.json", "-o", name, "--set", f"sky.color={color}"], cwd=self.folder,
            env={**os.environ, "LD_PRELOAD": "./shim.so", **{k: str(int(v)) for k, v in faults.items() if v}})
        self.addCleanup(process.kill)
        return process

    def drafts(self):
        return len(list(self.folder.glob(".*")))

    def test_a_rerun_removes_what_sigkill_left(self):
        self.assertEqual(self.start(1).wait(), 0)
        for _ in range(2):
            killed = self.start(2, SIGNAL_AT_RENAME=signal.SIGKILL)
            self.assertEqual((killed.wait(), self.drafts()), (-signal.SIGKILL, 1))
            self.assert_close(Picture(self.output)["rgb"], 1)
        self.assertEqual((self.start(3).wait(), self.drafts()), (0, 0))
        self.assert_close(Picture(self.output)["rgb"], 3)

    def test_an_earlier_file_stays_until_its_successor_is_synced(self):
        self.assertEqual(self.start(1).wait(), 0)
        self.assertEqual((self.start(2, FAILING_SYNC=1).wait(), self.drafts()), (2, 0))
        self.assert_close(Picture(self.output)["rgb"], 1)

    def test_a_live_writers_draft_is_left_alone(self):
        for faults in ({}, {"NO_LOCKS": 1}):
            self.assertEqual(self.start(1, **faults).wait(), 0)
            slow = self.start(2, SIGNAL_AT_RENAME=signal.SIGSTOP, **faults)
            os.waitid(os.P_PID, slow.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            others = [self.start(3, name, **faults) for name in ("out.exr", "out.exr", "other.exr")]
            self.assertEqual(([other.wait() for other in others], self.drafts()), ([0, 0, 0], 1))
            self.assert_close(Picture(self.output)["rgb"], 3)
            slow.send_signal(signal.SIGCONT)
            self.assertEqual((slow.wait(), self.drafts()), (0, 0))
            self.assert_close(Picture(self.output)["rgb"], 2)


if __name__ == "__main__":
    unittest.main()
