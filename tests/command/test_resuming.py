"""A run that was cut short goes on, and gives the file of an unbroken one."""

import random
import resource
import shutil
import signal
import time

import h5py
from ending_support import LATTICE, OFTEN, EndingTest, contents, data
from support import EXAMPLES, TRAINING, sets
from test_trees import TreesTest, images

import ramulus

LONG = sets("duration_ms=1e8")


class SameCommand(EndingTest):
    def stop(self, *words, how=signal.SIGTERM, **options):
        process = self.start_and_save(*words, **options)
        process.send_signal(how)
        self.assertNotEqual(process.wait(60), 0)

    def assert_goes_on(self, *words, **options):
        self.assertIn("going on", self.ramulus(*words, *OFTEN, **options).stderr)

    def test_after_a_stop_or_a_kill_with_force_and_without(self):
        expected = self.unbroken(*self.words, *OFTEN)
        for how in (signal.SIGTERM, signal.SIGKILL):
            for force in ([], ["--force"]):
                with self.subTest(how=how, force=force):
                    if force:
                        self.write("run.h5", "old")
                    self.stop(*self.words, *force, how=how)
                    self.assert_goes_on(*self.words, *force)
                    self.assert_same(contents(self.output), expected)
                    self.assertEqual(self.files(), ["run.h5", "s.toml"])
                    self.output.unlink()

    def test_repeating_the_command_changes_nothing(self):
        words = self.words + sets("duration_ms=500", "checkpoint.save=state.h5")
        summary = self.json_of(*words)
        before = [(self.folder / name).stat() for name in self.files()]
        self.assertIn("holds this run already", self.ramulus(*words).stdout)
        self.assertEqual(self.json_of(*words)["spikes"], summary["spikes"])
        after = [(self.folder / name).stat() for name in self.files()]
        self.assertEqual(
            [(s.st_ino, s.st_mtime_ns) for s in before], [(s.st_ino, s.st_mtime_ns) for s in after]
        )
        for other in ("seed=2", "duration_ms=600", "record.spikes=false", "checkpoint.save_at_ms=9"):
            self.assert_fails(words + sets(other), 2, ".*already exists")

    def test_a_hundred_kills_at_random_moments(self):
        draws = random.Random(1)
        words = self.words + OFTEN + sets("checkpoint.save=state.h5", "checkpoint.save_at_ms=7000")
        began = time.monotonic()
        expected = self.unbroken(*words)
        whole = time.monotonic() - began
        state = contents(self.folder / "state.h5")
        (self.folder / "state.h5").unlink()
        kills = continued = 0
        while kills < 100:
            process = self.start(*words)
            time.sleep(draws.uniform(0, whole / 6))
            process.kill()
            errors = process.communicate()[1]
            continued += "going on" in errors
            if process.returncode == -signal.SIGKILL:
                kills += 1
                continue
            self.assertEqual(process.returncode, 0, errors)
            self.assert_same(contents(self.output), expected)
            self.output.unlink()
            (self.folder / "state.h5").unlink()
        self.ramulus(*words)
        self.assertGreater(continued, 10)
        self.assert_same(contents(self.output), expected)
        self.assert_same(contents(self.folder / "state.h5"), state)
        self.assertEqual(self.files(), ["run.h5", "s.toml", "state.h5"])

    def test_after_a_kill_on_another_machine_without_locks(self):
        environment = self.without_locks()
        self.stop(*self.words, how=signal.SIGKILL, env=environment)
        self.write(".run.h5.lock", "another-machine 1 1\n")
        self.assert_goes_on(*self.words, env=environment)
        self.assert_same(contents(self.output), self.unbroken(*self.words, *OFTEN))
        self.assertEqual(self.files(), ["run.h5", "s.toml", "shim"])

    def test_kills_on_other_machines_leave_no_copies_behind(self):
        for _ in range(3):
            process = self.start(*self.words, *OFTEN, *LONG)
            if self.output.exists() or any(self.folder.glob(".*.saved")):
                self.assertIn("going on", process.stderr.readline())
            self.wait_for(process, ".*.saved").kill()
            process.wait()
            self.write(".run.h5.lock", "another-machine 1 1\n")
        self.ramulus("recover", "run.h5")
        self.assertEqual(self.files(), ["run.h5", "s.toml"])

    def test_a_full_disk_does_not_cost_a_file_its_state(self):
        self.stop(*self.words, *LONG)
        room = self.output.stat().st_size - 10_000
        before = contents(self.output)
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
        self.assertIn("left as it was", self.ramulus(*self.words, *LONG, status=1, preexec_fn=limit).stderr)
        self.assert_same(contents(self.output), before)

    def test_an_output_may_have_a_name_of_the_greatest_length(self):
        name = "n" * 252 + ".h5"
        self.stop("run", "s.toml", "-o", name, how=signal.SIGKILL)
        self.assert_goes_on("run", "s.toml", "-o", name)
        self.assertEqual(self.files(), [name, "s.toml"])

    def test_a_kill_can_be_recovered_without_going_on(self):
        self.stop(*self.words, *LONG, how=signal.SIGKILL)
        self.assert_fails(["show", "run.h5"], 2, "run.h5: .*ramulus recover")
        self.assertEqual(self.json_of("recover", "run.h5"), {"file": "run.h5"})
        self.assertGreater(self.assert_kept("killed", "cut off"), 0)
        self.assertEqual(self.files(), ["run.h5", "s.toml"])
        self.assertNotIn("checkpoint", self.ramulus("export", "run.h5", "--list").stdout)
        self.assert_fails(["recover", "run.h5"], 2, "run.h5: no killed run")

    def test_a_damaged_save_is_refused_and_left_alone(self):
        self.stop(*self.words, *LONG, how=signal.SIGKILL)
        save = self.folder / ".run.h5.partial.saved"
        save.write_bytes(save.read_bytes()[:-9])
        self.assertIn("is damaged", self.ramulus(*self.words, status=2).stderr)
        self.assertTrue(save.exists())

    def test_another_scenario_neither_goes_on_with_a_file_nor_loses_it(self):
        self.stop(*self.words, *LONG)
        self.assert_fails([*self.words, "--seed=2"], 2, "run.h5: .*unfinished run that differs in seed")
        self.output.unlink()
        self.stop(*self.words, *LONG, how=signal.SIGKILL)
        short = self.words + sets("seed=2", "duration_ms=100")
        self.assertIn("is kept as run.1.h5", self.ramulus(*short).stderr)
        self.assert_kept("killed", "cut off", "run.1.h5")
        self.assert_same(contents(self.output), self.unbroken(*short))

    def test_the_file_of_another_build_goes_on_only_when_asked(self):
        self.stop(*self.words)
        with h5py.File(self.output, "r+") as file:
            file.attrs["program"] = "another"
        self.assert_fails(self.words, 2, "run.h5: .*another build.*checkpoint.resume=run.h5")
        for _ in range(2):
            self.ramulus(*self.words, *sets("checkpoint.resume=run.h5"))
            self.assert_same(contents(self.output), self.unbroken(*self.words, *OFTEN))

    def test_a_stop_after_save_at_keeps_that_checkpoint_and_the_newer_state(self):
        for output in (["-o", "run.h5"], []):
            with self.subTest(output):
                words = [
                    "run",
                    "s.toml",
                    *output,
                    *sets("checkpoint.save=state.h5", "checkpoint.save_at_ms=100"),
                ]
                process = self.wait_for(self.start(*words), "state.h5")
                early = contents(self.folder / "state.h5")
                time.sleep(0.05)
                process.terminate()
                self.assertEqual(process.wait(60), 1)
                newer = self.json_of("show", "run.h5" if output else ".state.h5.progress")
                self.assertGreater(newer["duration_ms"], 100)
                self.assertIn("going on", self.ramulus(*words).stderr)
                self.assert_same(contents(self.folder / "state.h5"), early)
                for name in ["state.h5", *output[1:]]:
                    (self.folder / name).unlink()
                self.assertEqual(self.files(), ["s.toml"])


class FromCheckpoint(EndingTest):
    def test_resuming_into_the_same_output_gives_one_file_however_often_it_is_done(self):
        first = self.words + sets("duration_ms=3000", "checkpoint.save=state.h5")
        rest = self.words + sets("duration_ms=5000", "checkpoint.resume=state.h5")
        expected = self.unbroken(*self.words, *sets("duration_ms=5000"), read=data)
        for saving in ([], sets("checkpoint.save_at_ms=1234.5")):
            for more in ([], ["--force"], sets("checkpoint.save=state.h5")):
                with self.subTest(saving=saving, more=more):
                    self.ramulus(*first, *saving, "--force")
                    for _ in range(2):
                        self.ramulus(*rest, *more)
                        self.assert_same(data(self.output), expected)
        # The file's own scenario repeats the whole of it.
        self.write("again.toml", self.ramulus("show", "run.h5", "--scenario").stdout)
        self.ramulus("run", "again.toml", "-o", "again.h5", "--force")
        self.assert_same(data(self.folder / "again.h5"), expected)

    def test_a_checkpoint_that_leaves_a_gap_never_replaces_the_first_part(self):
        self.ramulus(*self.words, *sets("duration_ms=100"))
        self.ramulus("run", "s.toml", *sets("duration_ms=200", "checkpoint.save=state.h5"))
        first = contents(self.output)
        words = [*self.words, *sets("duration_ms=300", "checkpoint.resume=state.h5")]
        self.assert_fails(words, 2, "run.h5: holds a run from 0 to 100 ms, .* checkpoint of 200 ms")
        for _ in range(2):
            self.ramulus(*words, "--force")
            self.assert_same(contents(self.folder / "run.1.h5"), first)
            self.assertEqual(self.files(), ["run.1.h5", "run.h5", "s.toml", "state.h5"])

    def test_resuming_with_another_recording_keeps_the_first_part(self):
        self.ramulus(*self.words, *sets("duration_ms=100", "checkpoint.save=state.h5"))
        words = [*self.words, *sets("duration_ms=300", "checkpoint.resume=state.h5", "record.spikes=false")]
        self.assert_fails(words, 2, "run.h5: .*differs in record.spikes")
        self.assertIn("is kept as run.1.h5", self.ramulus(*words, "--force").stderr)
        self.assertEqual(self.json_of("show", "run.1.h5")["duration_ms"], 100)

    def test_a_checkpoint_of_another_history_is_not_joined_to_a_file(self):
        for trial in (2, 3):
            self.ramulus(
                "run",
                "s.toml",
                *sets("duration_ms=100", f"seeds.trial={trial}", f"checkpoint.save={trial}.h5"),
            )
        self.ramulus(*self.words, *sets("duration_ms=100", "checkpoint.start_from=2.h5"))
        self.ramulus(
            "run",
            "s.toml",
            *sets("duration_ms=100", "checkpoint.start_from=3.h5", "checkpoint.save=state.h5"),
        )
        words = self.words + sets("duration_ms=200", "checkpoint.resume=state.h5")
        self.assert_fails(words, 2, "run.h5: .*does not continue")

    def test_a_rigs_file_is_continued_only_by_its_own_checkpoint(self):
        scenario = ramulus.load(self.folder / "s.toml", {"duration_ms": 0})
        for name, blocked in (("run", False), ("other", True)):
            with ramulus.Rig(scenario, self.folder / f"{name}.h5") as rig:
                rig.block_synapses(blocked)
                rig.advance(100)
                rig.save(self.folder / f"{name}.state.h5")
        with self.assertRaisesRegex(ramulus.InputError, "does not continue"):
            ramulus.Rig(scenario.set({"checkpoint.resume": self.folder / "other.state.h5"}), self.output)
        for start, length_ms, output in (
            (scenario.set({"checkpoint.resume": self.folder / "run.state.h5"}), 50, self.output),
            (scenario, 150, self.folder / "whole.h5"),
        ):
            with ramulus.Rig(start, output) as rig:
                rig.advance(length_ms)
        self.assert_same(data(self.output), data(self.folder / "whole.h5"))

    def test_a_checkpoint_that_is_asked_for_later_is_written(self):
        self.ramulus(*self.words, *sets("duration_ms=100", "checkpoint.save=state.h5"))
        words = self.words + sets("duration_ms=200", "checkpoint.resume=state.h5")
        self.ramulus(*words)
        self.ramulus(*words, *sets("checkpoint.save=new.h5"))
        self.assertEqual(self.files(), ["new.h5", "run.h5", "s.toml", "state.h5"])

    def test_protocols_with_sweeps_and_lattice_layers_are_joined_at_any_time(self):
        for scenario in (TRAINING, EXAMPLES / "waveforms.toml", LATTICE):
            words = ["run", scenario, "-o", "run.h5"]
            whole_ms = self.json_of("run", scenario)["duration_ms"]
            expected = self.unbroken(*words, read=data)
            with h5py.File(self.unbroken_path(words)) as file:
                in_sweep = [file["sweeps/time"][0] + 3] if "sweeps" in file else []
            for time_ms in (*in_sweep, 0.13 * whole_ms, 0.5 * whole_ms, 0.97 * whole_ms):
                with self.subTest(scenario=scenario.name, time_ms=time_ms):
                    self.ramulus(
                        *words,
                        "--force",
                        *sets("checkpoint.save=state.h5", f"checkpoint.save_at_ms={time_ms}"),
                    )
                    with h5py.File(self.output, "r+") as file:  # As if it had ended after the checkpoint.
                        file.attrs["finished"] = 0
                    self.assertIn(
                        "going on", self.ramulus(*words, *sets("checkpoint.resume=state.h5")).stderr
                    )
                    self.assert_same(data(self.output), expected)

    def unbroken_path(self, words):
        self.ramulus(*words, "--force")
        return shutil.move(self.output, self.folder / "whole.h5")


class Training(TreesTest, EndingTest):
    def setUp(self):
        TreesTest.setUp(self)

    def test_training_goes_on_after_a_stop_or_a_kill(self):
        words = ["run", "s.toml", "-o", "run.h5", *sets("training.epochs=1500", "training.batch=8")]
        expected = self.unbroken(*words, *OFTEN)
        for how in (signal.SIGTERM, signal.SIGKILL):
            with self.subTest(how=how):
                process = self.start_and_save(*words)
                process.send_signal(how)
                process.wait(60)
                self.assertIn("going on", self.ramulus(*words, *OFTEN).stderr)
                self.assert_same(contents(self.output), expected)
                self.output.unlink()

    def test_recovering_never_replaces_a_finished_training(self):
        words = ["run", "s.toml", "-o", "run.h5", *sets("training.epochs=1500", "training.batch=8")]
        self.ramulus(*words)
        process = self.start_and_save(*words, "--force")
        process.kill()
        process.wait()
        self.assertEqual(self.json_of("recover", "run.h5"), {"file": "run.1.h5"})
        self.assertTrue(self.json_of("show", "run.h5")["finished"])

    def test_changed_data_or_a_missing_classifier_is_not_a_finished_run(self):
        words = ["run", "s.toml", "-o", "run.h5", *sets("data.path=images/", "classifier.save=c.h5")]
        self.ramulus(*words)
        self.assertIn("holds this run already", self.ramulus(*words).stdout)
        self.assert_fails(words + sets("classifier.save=other.h5"), 2, "run.h5: already exists")
        self.sets["train"] = images(600, 3)
        shutil.rmtree(self.folder / "images")
        self.write_idx("images")
        self.assert_fails(words, 2, "run.h5: .*differs in data.path")
