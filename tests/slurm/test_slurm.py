"""Job arrays on a real Slurm. scripts/test-slurm runs this."""

import re
import unittest

from batch_support import CELL, BatchTest
from cluster import cluster, slurm, wait_until
from support import EXAMPLES, TRAINING, sets


def setUpModule():
    unittest.enterModuleContext(cluster())


class Arrays(BatchTest):
    def submit(self, *words, folder="out"):
        result = self.batch("--slurm", *words, folder=folder)
        self.addCleanup(self.wait)
        self.addCleanup(slurm, "scancel", result["merge_job"], result["array_job"])
        return result

    def wait(self):
        wait_until(lambda: not slurm("squeue", "--noheader"), "the jobs")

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
        self.wait()

        self.assert_same_table(out, "local")
        logs = [path.read_text() for path in sorted((self.folder / out).glob("slurm/task-*.log"))]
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
        slurm("scontrol", "release", f"{result['array_job']},{result['merge_job']}")
        self.wait()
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
        self.wait()
        self.assertEqual([row["status"] for row in self.rows()], ["ok", "failed", "ok"])
        self.assertIn("JobState=FAILED", slurm("scontrol", "show", "job", f"{result['array_job']}_1"))

    def test_an_input_that_changes_in_the_queue_is_not_run(self):
        self.driven("seeds = 2")
        result = self.submit("1", "--sbatch=--hold")
        self.write("cell.swc", CELL.format(900))
        slurm("scontrol", "release", f"{result['array_job']},{result['merge_job']}")
        self.wait()
        self.assertEqual(self.journalled(), [])
        self.assertIn("cell.swc changed", next(self.folder.glob("out/slurm/task-*.log")).read_text())

    def test_a_refusal_by_sbatch_is_passed_on(self):
        self.driven("")
        words = ["batch", "sweep.toml", "-o", "out", "--slurm", "1", "--sbatch=--partition=absent"]
        self.assertRegex(self.ramulus(*words, status=1).stderr, "(?s)invalid partition.*did not submit")
