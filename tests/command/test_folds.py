"""Calibration and lattice classifiers train their folds side by side."""

import json
import signal
import subprocess
import time

from support import EXAMPLES, PROGRAM, CommandTest, datasets, sets


class FoldsTest(CommandTest):
    def test_threads_change_nothing(self):
        for example, settings in (("calibration", []), ("lattice_noise", ["data.rows=100"])):
            with self.subTest(example):
                words = ["run", EXAMPLES / f"{example}.toml", *sets(*settings), "--force"]
                for threads in "14":
                    self.ramulus(*words, "--threads", threads, "-o", f"{threads}.h5")
                self.assertEqual(datasets(self.folder / "1.h5"), datasets(self.folder / "4.h5"))

    def test_ctrl_c_stops_every_fold(self):
        scenario = EXAMPLES / "lattice_classify.toml"
        words = ["run", scenario, *sets("data.rows=500_000"), "--threads", "3", "-o", "run.h5", "--json"]
        with subprocess.Popen([PROGRAM, *words], cwd=self.folder, stdout=subprocess.PIPE) as process:
            self.addCleanup(process.kill)
            while not self.files() and process.poll() is None:
                time.sleep(0.01)
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            summary = json.loads(process.communicate(timeout=60)[0])
        self.assertEqual((process.returncode, summary["finished"]), (1, False))
        self.assertEqual(self.files(), ["run.h5"])
