"""Job arrays on a real Slurm. scripts/test-slurm runs this."""

import os
import re
import signal
import unittest

from batch_support import CELL, ENDLESS_SWEEP, BatchTest, limit_cpu, process_facts
from cluster import cancel_all, cluster, slurm, wait_for_jobs, wait_until
from support import EXAMPLES, TRAINING, sets


def setUpModule():
    unittest.enterModuleContext(cluster())


class SlurmTest(BatchTest):
    def submit(self, *words, folder="out", **options):
        self.addCleanup(cancel_all)
        return self.batch("--slurm", *words, folder=folder, **options)

    def logs(self, folder="out"):
        return [path.read_text() for path in sorted((self.folder / folder).glob("slurm/task-*.log"))]

    def release(self, result):
        slurm("scontrol", "release", ",".join([*result["array_jobs"], result["merge_job"]]))

    def workers(self, result):
        """Of the first task."""
        job = slurm("squeue", "--noheader", "--states=R", "--format=%A", f"--jobs={result['array_job']}_0")
        pids = (
            {int(pid) for pid in re.findall(r"(?m)^(\d+)", slurm("scontrol", "listpids", job))} if job else ()
        )
        return [pid for pid in pids if process_facts(pid).name == "ramulus-worker"]


class Arrays(SlurmTest):
    def test_tasks_share_the_points_and_awkward_names_stay_whole(self):
        self.folder /= 'it\'s a "study"; $(touch oops)'
        self.folder.mkdir()
        out = "100%j `done` 'x'\ny"
        cell = self.write("a 'b' \"c\" $HOME *.swc", CELL.format(300))
        self.driven("seeds = 5\nkeep_runs = true\n[vary]\nduration_ms = [100, 200]")
        override = sets(f"cell.morphology={cell}")
        self.batch(*override, folder="local")
        result = self.submit(
            "3", *override, "--sbatch=--comment=two 'words'", "--sbatch=--time=7", folder=out
        )
        wait_for_jobs()

        self.assert_same_table(out, "local")
        logs = self.logs(out)
        self.assertEqual([re.findall(r"(\d+) run now", log) for log in logs], [["4"], ["3"], ["3"]])
        for job in (result["array_job"], result["merge_job"]):
            described = slurm("scontrol", "show", "job", job)
            for fact in ("Comment=two 'words'", "TimeLimit=00:07:00", "JobState=COMPLETED"):
                self.assertIn(fact, described)
        self.assertEqual(self.files(), sorted([out, cell, "cell.swc", "driven.toml", "local", "sweep.toml"]))
        self.assertNotIn("array_job", self.batch("--slurm", "3", *override, folder=out))

    def test_what_a_cancelled_task_left_is_done_by_the_next_array(self):
        self.sweep(TRAINING, "seeds = 12")
        result = self.submit("3", "--sbatch=--hold")
        slurm("scancel", f"{result['array_job']}_1")
        self.release(result)
        wait_for_jobs()
        self.assertEqual([row["status"] for row in self.rows()], ["ok", "missing", "ok"] * 4)

        result = self.submit("2", "--jobs", "2", "--sbatch=--wait")
        self.assert_counts(result, skipped=8, missing=4)
        self.assertIn("CPUs/Task=2", slurm("scontrol", "show", "job", result["array_job"]))
        self.batch(folder="local")
        self.assert_same_table("out", "local")

    def test_a_failed_point_fails_its_task_and_is_merged(self):
        text = "[set]\nprotocol = ['hour', 'hour']\n[vary]\nhour.duration_ms = [1, 1e12, 2]"
        self.sweep(EXAMPLES / "follow_up.toml", text)
        result = self.submit("2")
        wait_for_jobs()
        self.assertEqual([row["status"] for row in self.rows()], ["ok", "failed", "ok"])
        self.assertIn("JobState=FAILED", slurm("scontrol", "show", "job", f"{result['array_job']}_1"))

    def test_an_input_that_changes_in_the_queue_is_not_run(self):
        self.driven("seeds = 2")
        result = self.submit("1", "--sbatch=--hold")
        self.write("cell.swc", CELL.format(900))
        self.release(result)
        wait_for_jobs()
        self.assertEqual(self.journalled(), [])
        self.assertIn("cell.swc changed", self.logs()[0])

    def test_a_refusal_by_sbatch_is_passed_on(self):
        self.driven("")
        words = ["batch", "sweep.toml", "-o", "out", "--slurm", "1", "--sbatch=--partition=absent"]
        self.assertRegex(self.ramulus(*words, status=1).stderr, "(?s)invalid partition.*did not submit")

    def test_a_backslash_in_the_folders_name(self):
        self.driven("seeds = 4")
        out = "a\\b\\\\ 100%j"
        self.submit("2", "--sbatch=--wait", folder=out)
        self.assertEqual([row["status"] for row in self.rows(out)], ["ok"] * 4)
        self.assertEqual([re.findall(r"(\d+) run now", log) for log in self.logs(out)], [["2"], ["2"]])
        self.assertTrue((self.folder / out / "slurm/slurm.log").exists())
        self.assertEqual(self.files(), [out, "cell.swc", "driven.toml", "sweep.toml"])

    def test_more_tasks_than_an_array_holds(self):
        self.driven("seeds = 10")
        result = self.submit("9", "--sbatch=--wait")
        self.assertEqual(len(result["array_jobs"]), 3)
        self.assertEqual(len(self.logs()), 9)
        self.assertEqual(len(self.journalled()), 10)
        self.batch(folder="local")
        self.assert_same_table("out", "local")

    def test_a_throttle_holds_over_all_arrays(self):
        self.driven("seeds = 5\n[set]\nrecord.spikes = false\nduration_ms = 1e12")
        result = self.submit("5%1")
        first, second = result["array_jobs"]
        queue = ("squeue", "--noheader", "--array", "--format=%i %r", f"--jobs={first},{second}")
        waiting = {f"{first}_{task} JobArrayTaskLimit" for task in (1, 2, 3)} | {f"{second}_0 Dependency"}
        wait_until(lambda: waiting <= set(slurm(*queue).splitlines()), "all tasks but one to be held back")
        self.assertEqual(slurm("squeue", "--noheader", "--states=R", "--format=%i"), f"{first}_0")
        for tasks in ("5%0", "5%", "%2", "0", "five"):
            self.assert_fails(
                ["batch", "sweep.toml", "-o", "out", "--slurm", tasks], 2, "--slurm .*: takes 1 to"
            )

    def test_an_exclusive_task_uses_the_whole_node(self):
        self.driven("seeds = 3\n[set]\nrecord.spikes = false\nduration_ms = 1e12")
        result = self.submit("1", "--sbatch=--exclusive")
        wait_until(lambda: self.workers(result), "the task")
        self.wait_until(lambda: len(self.workers(result)) == 2)

    def test_only_missing_points_get_tasks(self):
        self.driven("seeds = 6")
        self.batch()
        self.driven("seeds = 8")
        self.submit("4", "--sbatch=--wait")
        self.assertEqual([log.split(",")[0] for log in self.logs()], ["1 point: 1 run now"] * 2)
        self.assertEqual([row["status"] for row in self.rows()], ["ok"] * 8)

    def test_points_that_wait_or_run_are_not_submitted_again(self):
        self.driven(ENDLESS_SWEEP)
        result = self.submit("1", "--sbatch=--hold", "--sbatch=--job-name=mine")
        again = ["batch", "sweep.toml", "-o", "./out/", "--slurm", "2"]
        refusal = f".*in Slurm's queue already.*scancel {result['array_job']}`"
        self.assert_fails(again, 2, refusal)
        self.release(result)
        self.wait_for_results(1)
        (self.folder / "out/ramulus-journal/lock").unlink()  # As if the task's lock were local to its node.
        self.assert_fails(again, 2, refusal)
        # As if both had looked at the folder before either had submitted.
        (self.folder / "out/slurm/task.sh").unlink()
        self.assert_fails(again, 2, refusal)
        jobs = {result["array_job"], result["merge_job"]}
        wait_until(
            lambda: set(slurm("squeue", "--noheader", "--format=%F").split()) == jobs, "the withdrawal"
        )

    def test_a_killed_point_fails_alone_in_its_task(self):
        self.driven(ENDLESS_SWEEP)
        self.submit("1", "--sbatch=--wait", preexec_fn=limit_cpu(1, 1))  # Slurm passes the soft limit on.
        self.assertEqual([row["status"] for row in self.rows()], ["ok", "failed", "ok"])
        self.assertRegex(self.logs()[0], f"point 1 .* failed: .*killed by signal {signal.SIGXCPU.value}")


class TimeLimits(SlurmTest):
    def requeues(self):
        return "".join(self.logs()).count("goes back into the queue")

    def give_notice(self, result):
        """As Slurm does before the time limit."""
        slurm("scancel", "--batch", "--signal=USR1", f"{result['array_job']}_0")

    def test_a_task_is_requeued_before_its_limit_and_adds_to_its_log(self):
        self.driven(ENDLESS_SWEEP)
        result = self.submit("1", "--sbatch=--time=1")
        wait_until(lambda: self.requeues() == 1, "the notice of the time limit")
        wait_until(
            lambda: "Restarts=1" in slurm("scontrol", "show", "job", result["array_job"]), "the requeue"
        )
        wait_until(lambda: self.workers(result), "the second start")
        self.assertEqual(
            slurm("squeue", "--noheader", "--format=%r", f"--jobs={result['merge_job']}"), "Dependency"
        )
        slurm("scancel", result["array_job"])
        wait_for_jobs()
        self.assertEqual(re.findall(r"(\d+) done before", self.logs()[0]), ["0", "1"])
        self.assertEqual(self.requeues(), 1)  # A cancelled task stays cancelled.
        self.assertEqual([row["status"] for row in self.rows()], ["ok", "missing", "missing"])

    def test_a_point_longer_than_the_limit_finishes_over_requeues(self):
        """Each start gets a third of the processor time that the point needs."""
        self.driven("[set]\nrecord.spikes = false\nduration_ms = 6e8")
        before = sum(os.times()[2:4])
        self.batch(folder="local")
        needed = sum(os.times()[2:4]) - before
        result = self.submit("1")
        notified = set()

        def has_ended():
            for worker in set(self.workers(result)) - notified:
                if process_facts(worker).cpu_seconds > needed / 3:
                    notified.add(worker)
                    self.give_notice(result)
            return not slurm("squeue", "--noheader")

        wait_until(has_ended, "the point to finish")
        self.assertGreaterEqual(self.requeues(), 1)
        self.assert_same_table("out", "local")

    def test_a_task_that_gets_no_further_is_not_requeued(self):
        self.driven("[set]\nrecord.spikes = false\nduration_ms = 1e12")
        result = self.submit("1", "--sbatch=--hold")
        point = (self.folder / "out/ramulus-journal/plan").read_text().split()[-1]
        (self.folder / "out/unfinished").mkdir()
        self.write(f"out/unfinished/{point}-reach.txt", "0.5 0")
        self.release(result)
        wait_until(lambda: self.workers(result), "the task")
        self.give_notice(result)
        wait_for_jobs()
        self.assertIn("with a longer --time", self.logs()[0])
        self.assertEqual(self.requeues(), 0)
