"""What the tests of the Python package share."""

import io
import re
import signal
import threading
import warnings
from contextlib import chdir, contextmanager, redirect_stdout

from support import EXAMPLES, ROOT, CommandTest

import ramulus

ENDLESS = ramulus.load(EXAMPLES / "culture.toml", {"duration_ms": 1e10})


@contextmanager
def interrupted(test, before=lambda: None):
    """Ctrl-C comes from another Python thread, which runs only if the call has let go of the GIL."""

    def press():
        try:
            before()
        finally:
            signal.raise_signal(signal.SIGINT)

    # A shell starts a background job with the signal ignored.
    test.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
    timer = threading.Timer(0.5, press)
    with test.assertRaises(KeyboardInterrupt):
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


class PackageTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.enterContext(chdir(self.folder))
        self.enterContext(warnings.catch_warnings(action="error", category=UserWarning))

    def run_page(self, name):
        """The variables and the output of a page's Python blocks, run as one script."""
        blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / name).read_text())
        variables = {}
        with redirect_stdout(io.StringIO()) as printed:
            exec("\n".join(blocks), variables)
        return variables, printed.getvalue()
