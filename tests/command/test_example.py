"""`ramulus example`."""

import subprocess

from support import EXAMPLES, PROGRAM, CommandTest


class ExampleTest(CommandTest):
    def test_every_example_is_listed_and_works_where_it_is_copied(self):
        listing = self.ramulus("example").stdout
        for source in EXAMPLES.glob("*.toml"):
            with self.subTest(source.stem):
                self.assertRegex(listing, rf"(?m)^{source.stem} +\S")
                copies = self.ramulus("example", source.stem, "-o", source.stem).stdout.splitlines()
                self.assertEqual(copies[0], f"{source.stem}/{source.name}")
                for copy in copies:
                    original = EXAMPLES / copy.removeprefix(f"{source.stem}/")
                    self.assertEqual((self.folder / copy).read_bytes(), original.read_bytes())
                check = ["batch", "--dry-run"] if "\nscenario = " in source.read_text() else ["check"]
                # A few examples wait for the user's data, and MNIST is never copied.
                original = subprocess.run([PROGRAM, *check, source], cwd=self.folder, capture_output=True)
                wants_mnist = any('"mnist"' in (self.folder / copy).read_text() for copy in copies)
                if original.returncode == 0 and not wants_mnist:
                    self.ramulus(*check, copies[0])

    def test_only_what_it_needs_is_copied(self):
        self.assertEqual(self.ramulus("example", "replay").stdout, "replay.toml\ndata/bursts.csv\n")
        self.assertEqual(self.files(), ["data", "replay.toml"])

    def test_an_edited_file_is_kept(self):
        self.ramulus("example", "replay")
        self.ramulus("example", "replay.toml")
        self.write("data/bursts.csv", "mine")
        (self.folder / "replay.toml").unlink()
        self.assert_fails(["example", "replay"], 2, "data/bursts.csv: .*--force")
        self.assertEqual((self.folder / "data/bursts.csv").read_text(), "mine")
        self.ramulus("example", "replay", "--force")
        self.ramulus("run", "replay.toml")

    def test_mistakes(self):
        self.assert_fails(["example", "brunnel"], 2, "brunnel: .*did you mean 'brunel'")
        self.assert_fails(
            ["example", "brunel", "-o", self.write("file", "")], 2, "file: cannot be made a folder"
        )
