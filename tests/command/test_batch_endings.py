"""What a batch does when points die, when it is stopped or killed, and when its folder is not its own."""

import fcntl
import json
import os
import resource
import signal
import subprocess
import sys

import h5py
from batch_support import ENDLESS_SWEEP, BatchTest, limit_cpu, process_facts, workers_of
from support import datasets

import ramulus


class DyingPoints(BatchTest):
    def assert_only_the_endless_point_failed(self, reason):
        self.assertEqual([row["status"] for row in self.rows()], ["ok", "failed", "ok"])
        self.assertIn(reason, self.rows()[1]["reason"])

    def test_a_point_that_is_killed_fails_alone_and_by_name(self):
        self.driven(ENDLESS_SWEEP)
        result = self.batch("--jobs", "1", status=1, preexec_fn=limit_cpu(1, 1))
        self.assert_counts(result, completed=2, failed=1)
        self.assertRegex(self.messages, r"point 1 \(duration_ms=.*\) failed: .*SIGKILL")
        self.assert_only_the_endless_point_failed("SIGKILL")

    def test_so_does_one_that_crashes(self):
        self.driven(ENDLESS_SWEEP)
        result = self.batch("--jobs", "2", status=1, preexec_fn=limit_cpu(1, resource.RLIM_INFINITY))
        self.assert_counts(result, completed=2, failed=1)
        self.assert_only_the_endless_point_failed(f"signal {signal.SIGXCPU.value}")

    def test_python_outlives_its_points(self):
        self.driven(ENDLESS_SWEEP)
        code = """if True:
            import json, ramulus, resource, time
            seconds = int(time.process_time()) + 2
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
            print(json.dumps(ramulus.run_batch("sweep.toml", "out").counts))"""
        result = subprocess.run(
            [sys.executable, "-c", code], cwd=self.folder, capture_output=True, text=True, check=True
        )
        self.assert_counts(json.loads(result.stdout), completed=2, failed=1)
        self.assertRegex(result.stderr, "UserWarning: point 1 .*SIGKILL")
        self.assert_only_the_endless_point_failed("SIGKILL")

    def test_points_that_die_only_beside_others_are_not_blamed(self):
        self.driven("seeds = 2000")
        process = self.start("--jobs", "2")
        self.wait_for_results(1)
        process.send_signal(signal.SIGSTOP)
        workers = workers_of(process.pid)
        self.assertTrue(workers)
        for worker in workers:
            os.kill(worker, signal.SIGKILL)
        process.send_signal(signal.SIGCONT)
        self.assertEqual(process.wait(120), 0)
        self.assertEqual(len(self.journalled()), 2000)

    def test_a_kill_of_the_batch_ends_its_workers_and_blames_no_point(self):
        self.driven(ENDLESS_SWEEP)
        process = self.start("--jobs", "1")
        self.wait_for_results(1)
        os.kill(workers_of(process.pid)[0], signal.SIGKILL)
        self.wait_for_results(2)
        # Only the endless point's second try, alone, takes this long.
        self.wait_until(lambda: any(process_facts(pid).cpu_seconds > 0.2 for pid in workers_of(process.pid)))
        (second,) = workers_of(process.pid)
        process.kill()
        self.wait_until(lambda: not process_facts(second).is_alive)
        self.assert_counts(self.batch("--merge", status=1), skipped=2, missing=1)


class StoppedPoints(BatchTest):
    def test_a_signal_to_every_process_stops_the_batch_in_good_order(self):
        self.driven(ENDLESS_SWEEP)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            with self.subTest(number.name):
                process = self.start("--jobs", "2", folder=number.name, process_group=0)
                self.wait_for_results(2, number.name)
                os.killpg(process.pid, number)
                self.assertEqual(process.wait(60), 1)
                self.assertEqual([row["status"] for row in self.rows(number.name)], ["ok", "missing", "ok"])
                self.assertEqual(len(list(self.folder.glob(f"{number.name}/unfinished/*-state.h5"))), 1)

    def stop_once_begun(self):
        process = self.start()
        self.wait_until(lambda: list(self.folder.glob("out/outputs/*/.unfinished")))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), 1)

    def test_a_stopped_point_is_not_done_and_then_ends_as_an_unbroken_one(self):
        self.driven("keep_runs = true\n[set]\ncheckpoint.save = 's.h5'\nduration_ms = 1e8")
        self.batch()
        (row,) = self.rows()
        checkpoint = self.folder / "out" / row["outputs"] / "s.h5"
        run_file = self.folder / "out" / row["run_file"]
        whole = datasets(run_file), datasets(checkpoint)

        checkpoint.unlink()  # The journal still has the result, and the stop brings a file of this name back.
        self.stop_once_begun()
        self.assertTrue(checkpoint.exists())
        self.assertEqual(self.rows()[0]["status"], "missing")
        self.assert_counts(self.batch(), completed=1)
        self.assertEqual(self.rows(), [row])
        self.assertEqual((datasets(run_file), datasets(checkpoint)), whole)
        self.assertEqual(list(self.folder.glob("out/unfinished/*")), [])


class OtherPrograms(BatchTest):
    def setUp(self):
        super().setUp()
        self.driven("seeds = 2")
        self.batch()
        # What is left is a table and a plan, of a program whose results this one does not find.
        with h5py.File(self.folder / "out/results.h5") as file:
            ours = file.attrs["program"]
        plan = self.folder / "out/ramulus-journal/plan"
        plan.write_text(plan.read_text().replace(ours, "0.0.1 (another)"))
        next(self.folder.glob("out/ramulus-journal/*.log")).unlink()

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.glob("out/**/*") if path.is_file()}

    def test_the_command_refuses_until_it_is_told(self):
        before = self.contents()
        self.assert_fails(["batch", "sweep.toml", "-o", "out"], 2, r"out: .*0\.0\.1 \(another\).*--set-aside")
        self.assertEqual(self.contents(), before)
        self.assert_counts(self.batch("--set-aside"), completed=2)
        self.assertEqual(self.json_of("show", "out/earlier/1")["ok"], 2)
        self.assert_counts(self.batch("--set-aside"), skipped=2)

    def test_so_does_python(self):
        with self.assertRaisesRegex(ramulus.InputError, "set_aside=True"):
            ramulus.run_batch(self.folder / "sweep.toml", self.folder / "out")
        with self.assertWarnsRegex(UserWarning, "the program changed"):
            batch = ramulus.run_batch(self.folder / "sweep.toml", self.folder / "out", set_aside=True)
        self.assert_counts(batch.counts, completed=2)
        self.assert_counts(self.batch(), skipped=2)  # The module and the command are one program.

    def test_a_table_of_unknown_origin_is_kept(self):
        (self.folder / "out/ramulus-journal/plan").unlink()
        self.batch()
        self.assertEqual(self.json_of("show", "out/earlier/1")["ok"], 2)


class WithoutLocks(BatchTest):
    def start_unseen(self):
        """With its file gone, a lock keeps nobody out, like one that is local to another node."""
        process = self.start("--jobs", "1")
        self.wait_for_results(1)
        process.send_signal(signal.SIGSTOP)
        (self.folder / "out/ramulus-journal/lock").unlink()
        return process

    def test_two_batches_of_one_sweep_give_one_sound_table(self):
        self.driven("seeds = 1000")
        first = self.start_unseen()
        second = self.start("--jobs", "1")
        first.send_signal(signal.SIGCONT)
        self.assertIn(0, [first.wait(120), second.wait(120)])
        self.batch(folder="alone")
        self.assert_same_table("out", "alone")

    def test_a_batch_leaves_the_table_of_one_that_took_its_folder(self):
        self.driven(ENDLESS_SWEEP)
        first = self.start_unseen()
        self.sweep("driven.toml", "seeds = 2")
        self.batch()
        rows = self.rows()
        first.send_signal(signal.SIGINT)
        first.send_signal(signal.SIGCONT)
        self.assertEqual(first.wait(60), 1)
        self.assertIn("another batch has taken out over", first.stderr.read())
        self.assertEqual(self.rows(), rows)

    def test_python_reads_a_table_that_it_cannot_lock(self):
        self.driven("seeds = 2")
        self.batch()
        with (self.folder / "out/results.h5").open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            self.assertEqual(ramulus.open_batch(self.folder / "out").columns()["seed"].tolist(), [1, 2])
            self.ramulus("report", "out/results.h5", "-o", "report.html")
