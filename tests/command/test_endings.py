"""Whatever ends a run, what was simulated is on disk, readable and marked."""

import os
import resource
import signal
import subprocess
import sys
import textwrap

import h5py
from ending_support import OFTEN, EndingTest, contents, data
from support import EXAMPLES, sets

import ramulus

ENDLESS = sets("duration_ms=1e8")
STOPPING = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU"]

# It is quiet for a second, and then a drive that never ends holds it at its refractory limit.
RUNAWAY = """
duration_ms = 5000
populations.c = { size = 50, soma.kind = "summing" }
connections.loop = { in_degree = 5, weight_mv = 0.2, delay_ms = 2 }
inputs.quiet = { rate_hz = 100, weight_mv = 4 }
inputs.flood = { rate_hz = 5000, weight_mv = 16, start_ms = 1000 }
"""


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


class Signals(EndingTest):
    def test_each_signal_leaves_a_marked_file(self):
        for name in STOPPING:
            with self.subTest(name):
                process = self.start_and_save(*self.words, *ENDLESS)
                process.send_signal(getattr(signal, name))
                self.assertEqual(process.wait(60), 1)
                self.assertGreater(self.assert_kept("stopped", name), 0)
                self.assertEqual(self.files(), ["run.h5", "s.toml"])
                self.output.unlink()

    def test_a_run_under_nohup_ignores_the_hangup(self):
        process = self.start_and_save(
            *self.words, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
        )
        process.send_signal(signal.SIGHUP)
        self.assertEqual(process.wait(120), 0)

    def test_ctrl_c_that_also_ends_the_reader_of_a_pipe(self):
        words = [*self.words, *ENDLESS, *sets("checkpoint.save=state.h5")]
        reader, writer = os.pipe()
        process = self.start_and_save(*words, stdout=writer, stderr=writer)
        os.close(reader)
        os.close(writer)
        process.send_signal(signal.SIGINT)
        self.assertNotEqual(process.wait(60), 0)
        self.assert_kept("stopped", "SIGINT")
        self.assertEqual(self.files(), ["run.h5", "s.toml", "state.h5"])


class Errors(EndingTest):
    def test_a_runaway_keeps_all_before_it_and_can_go_on_with_a_higher_limit(self):
        self.write("s.toml", RUNAWAY)
        self.assertRegex(self.ramulus(*self.words, status=1).stderr, "ran away .* is kept in run.h5")
        self.assertGreater(self.assert_kept("failed", "ran away"), 1000)
        words = self.words + sets("limits.rate_hz=1000")
        self.assertIn("going on", self.ramulus(*words).stderr)
        self.assert_same(contents(self.output), self.unbroken(*words))

    def test_an_error_within_a_window_keeps_the_windows_before_it(self):
        self.write("s.toml", RUNAWAY.replace("in_degree = 5", "in_degree = 40").replace("= 2 }", "= 900 }"))
        self.ramulus(*self.words, *sets("limits.pending_events=3000", "limits.rate_hz=1e6"), status=1)
        self.assertGreater(self.assert_kept("failed", "pending_events"), 0)
        words = self.words + sets("limits.rate_hz=1e6")
        self.ramulus(*words)
        self.assert_same(contents(self.output), self.unbroken(*words))

    def test_a_failure_spares_the_file_that_force_would_have_replaced(self):
        self.write("s.toml", RUNAWAY)
        self.write("run.h5", "old")
        self.assertIn("is kept in run.1.h5", self.ramulus(*self.words, "--force", status=1).stderr)
        self.assertEqual(self.output.read_text(), "old")
        self.assert_kept("failed", "ran away", "run.1.h5")

    def test_a_failure_spares_the_checkpoint_that_it_resumed(self):
        self.write("s.toml", RUNAWAY)
        self.ramulus("run", "s.toml", *sets("duration_ms=500", "checkpoint.save=state.h5"))
        before = contents(self.folder / "state.h5")
        self.ramulus(*self.words, *sets("checkpoint.resume=state.h5", "checkpoint.save=state.h5"), status=1)
        self.assert_same(contents(self.folder / "state.h5"), before)

    def test_a_disk_that_fills_keeps_the_recording_and_the_run_goes_on_later(self):
        expected = self.unbroken(*self.words)
        for room in (1_500_000, 3_000_000):
            with self.subTest(room=room):
                self.ramulus(*self.words, status=1, preexec_fn=limit(resource.RLIMIT_FSIZE, room))
                self.assertGreater(self.assert_kept("failed", "File too large"), 0)
                self.assertEqual(self.files(), ["run.h5", "s.toml"])
                self.assertIn("going on", self.ramulus(*self.words).stderr)
                self.assert_same(contents(self.output), expected)
                self.output.unlink()

    def test_a_disk_that_is_really_full(self):
        disk = self.folder / "disk"
        disk.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=3m", "none", disk]
        if subprocess.run(mount, capture_output=True, check=False).returncode != 0:
            print("\nSKIPPED: needs the right to mount a small disk")
            self.skipTest("cannot mount")
        self.addCleanup(subprocess.run, ["umount", disk], check=True)
        self.ramulus("run", "s.toml", "-o", "disk/run.h5", *ENDLESS, status=1)
        self.assertGreater(self.assert_kept("failed", "No space left", "disk/run.h5"), 0)

    def test_memory_that_runs_out(self):
        # Each spike is queued for two seconds at every target, and that is more than the memory holds.
        self.write(
            "s.toml",
            RUNAWAY.replace("size = 50", "size = 1000").replace(
                "in_degree = 5, weight_mv = 0.2, delay_ms = 2",
                "in_degree = 900, weight_mv = 0.001, delay_ms = { uniform = [5, 2000] }",
            ),
        )
        words = self.words + sets("limits.pending_events=10000000000", "limits.rate_hz=1e6")
        self.ramulus(*words, status=1, preexec_fn=limit(resource.RLIMIT_AS, 400 << 20))
        self.assertGreater(self.assert_kept("failed", "out of memory"), 900)

    def test_threads_that_cannot_start_are_done_without(self):
        words = ["run", "s.toml", "-o", "run.h5", *sets("duration_ms=500")]
        self.ramulus(*words, "--threads=256", preexec_fn=limit(resource.RLIMIT_AS, 500_000 << 10))
        self.assert_same(contents(self.output), self.unbroken(*words))


class Names(EndingTest):
    def test_a_second_run_is_refused_at_once_with_locks_and_without(self):
        save = sets("checkpoint.save=state.h5")
        for environment in (os.environ, self.without_locks()):
            first = self.start_and_save(*self.words, *ENDLESS, *save, "--force", env=environment)
            for words, name in ((["-o", "run.h5"], "run.h5"), (["-o", "other.h5", *save], ".*state.h5")):
                second = ["run", "s.toml", "--seed=2", "--force", *words]
                result = self.ramulus(*second, status=2, env=environment)
                self.assertRegex(result.stderr, f"{name}: another run is writing")
            first.terminate()
            self.assertEqual(first.wait(60), 1)
            self.assertEqual(self.json_of("show", "run.h5")["seed"], 1)

    def test_runs_on_two_machines_without_locks_each_keep_their_own_data(self):
        environment = self.without_locks()
        first = self.wait_for(self.start(*self.words, "--force", env=environment), ".run.h5.partial")
        first.send_signal(signal.SIGSTOP)
        self.write(".run.h5.lock", "another-machine 1 1\n")
        self.ramulus(*self.words, "--force", "--seed=2", env=environment)
        first.send_signal(signal.SIGCONT)
        self.assertIn("kept as run.1.h5", first.communicate(timeout=120)[1])
        self.assertEqual(first.returncode, 1)
        self.assert_same(contents(self.folder / "run.1.h5"), self.unbroken(*self.words))
        self.assert_same(contents(self.output), self.unbroken(*self.words, "--seed=2"))

    def test_files_that_appear_meanwhile_stay_and_ours_get_other_names(self):
        process = self.start_and_save(*self.words, *sets("checkpoint.save=state.h5"))
        for name in ("run.h5", "state.h5"):
            self.write(name, "theirs")
        self.assertIn("kept as run.1.h5", process.communicate(timeout=120)[1])
        self.assertEqual(process.returncode, 1)
        self.assertEqual(self.files(), ["run.1.h5", "run.h5", "s.toml", "state.1.h5", "state.h5"])
        self.assertEqual({(self.folder / name).read_text() for name in ("run.h5", "state.h5")}, {"theirs"})
        self.assert_same(data(self.folder / "run.1.h5"), self.unbroken(*self.words, read=data))
        self.ramulus("check", "s.toml", *sets("checkpoint.resume=state.1.h5"))

    def test_a_classifier_whose_name_is_taken_meanwhile_is_kept(self):
        words = ["run", EXAMPLES / "lattice_classify.toml", *sets("classifier.save=c.toml")]
        process = self.wait_for(self.start(*words, "-o", "run.h5"), ".run.h5.partial")
        self.write("c.toml", "theirs")
        self.assertIn("c.1.toml", process.communicate(timeout=120)[1])
        self.assertEqual(self.files(), ["c.1.toml", "c.toml", "run.h5", "s.toml"])

    def test_a_rig_does_not_save_to_a_reserved_name(self):
        state = self.folder / "state.h5"
        scenario = ramulus.load(self.folder / "s.toml", {"duration_ms": 50, "checkpoint.save": state})
        with (
            ramulus.Rig(scenario, self.output) as rig,
            self.assertRaisesRegex(ramulus.InputError, "state.h5"),
        ):
            rig.save(state)
        self.assertEqual(self.files(), ["run.h5", "s.toml", "state.h5"])


class Python(EndingTest):
    def python(self, code, **options):
        script = "import os, signal, sys, threading, time, ramulus\n" + textwrap.dedent(code)
        return self.start("-c", script, program=sys.executable, **options)

    def test_sigterm_ends_python_only_when_its_run_file_is_written(self):
        scenario = "ramulus.load('s.toml', {'duration_ms': 1e8, 'checkpoint.every_seconds': 0.02})"
        for call in (
            f"ramulus.run({scenario}, 'run.h5')",
            f"threading.Thread(target=ramulus.run, args=({scenario}, 'run.h5')).start()",
            f"ramulus.Rig({scenario}.set({{'duration_ms': 0}}), 'run.h5').advance(1e8)",
        ):
            with self.subTest(call):
                process = self.wait_for(self.python(call), ".*.saved")
                process.terminate()
                self.assertEqual(process.wait(60), -signal.SIGTERM)
                self.assertGreater(self.assert_kept("stopped", "SIGTERM"), 0)
                self.output.unlink()

    def test_sigterm_closes_rigs_that_are_idle(self):
        process = self.python("""
            scenario = ramulus.load('s.toml', {'duration_ms': 300})
            rigs = [ramulus.Rig(scenario, name) for name in ('run.h5', 'second.h5')]
            open('ready', 'w').close()
            time.sleep(100)
        """)
        self.wait_for(process, "ready").terminate()
        self.assertEqual(process.wait(60), -signal.SIGTERM)
        for name in ("run.h5", "second.h5"):
            self.assertEqual(self.assert_kept("stopped", "SIGTERM", name), 300)

    def test_own_handlers_and_forked_children_keep_their_signals(self):
        process = self.python("""
            with ramulus.Rig(ramulus.load('s.toml', {'duration_ms': 10}), 'run.h5') as rig:
                child = os.fork()
                if child == 0:
                    os.kill(os.getpid(), signal.SIGTERM)
                    time.sleep(100)
                assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGTERM
                signal.signal(signal.SIGUSR1, lambda *_: print('mine'))
                rig.advance(10)
            signal.raise_signal(signal.SIGUSR1)
        """)
        self.assertEqual((process.communicate(timeout=60)[0], process.returncode), ("mine\n", 0))
        self.assertTrue(self.json_of("show", "run.h5")["finished"])

    def test_an_error_in_a_rig_keeps_its_file(self):
        rig = ramulus.Rig(
            ramulus.load(self.folder / self.write("s.toml", RUNAWAY), {"duration_ms": 0}), self.output
        )
        with self.assertRaisesRegex(ramulus.RunError, "ran away .* is kept in"):
            rig.advance(5000)
        self.assertGreater(self.assert_kept("failed", "ran away"), 1000)

    def test_what_a_killed_rig_had_saved_is_recovered(self):
        process = self.python("""
            scenario = ramulus.load('s.toml', {'duration_ms': 0, 'checkpoint.every_seconds': 0.02})
            ramulus.Rig(scenario, 'run.h5').advance(1e8)
        """)
        self.wait_for(process, ".*.saved").kill()
        process.wait()
        with ramulus.recover(self.output) as run:
            stop_ms = run.span_ms[1]
        self.assertEqual(self.assert_kept("killed", "cut off"), stop_ms)

        settings = {"duration_ms": 0, "checkpoint.resume": self.output}
        with ramulus.Rig(ramulus.load(self.folder / "s.toml", settings), self.output) as rig:
            rig.advance(100)
        with h5py.File(self.output) as file:
            self.assertEqual(file.attrs["start_ms"], 0)
            self.assertAlmostEqual(file.attrs["stop_ms"], stop_ms + 100)

    def test_python_reads_where_locks_fail(self):
        self.ramulus(*self.words, *OFTEN, *sets("duration_ms=100"))
        process = self.python("print(ramulus.open_run('run.h5').span_ms)", env=self.without_locks())
        self.assertEqual(process.communicate(timeout=60)[0], "(0.0, 100.0)\n")
