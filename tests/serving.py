"""A real `graphwright serve` process on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(*arguments, program=(sys.executable, "-m", "graphwright"), **environment):
    """Yields the URL. On leaving, the server must stop cleanly, having printed no traceback."""
    command = [*program, "serve", "--port", "0", *map(str, arguments)]
    options = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
        "env": os.environ | environment,
    }
    with subprocess.Popen(command, **options) as server:
        try:
            lines = []
            while not (lines and lines[-1].startswith("Serving on")):
                lines.append(server.stderr.readline())
                assert lines[-1], "".join(lines)
            yield lines[-1].split()[-1]
        finally:
            server.terminate()
            out, err = server.communicate(timeout=60)
            print(err)
        assert (server.returncode, out) == (0, "") and "Traceback" not in err
