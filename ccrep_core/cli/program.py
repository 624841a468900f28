"""What ccrep's programs share: UTF-8 output, and failures as one line with exit status 1."""

import atexit
import errno
import gc
import io
import sys
from typing import Any

import click

from ccrep_core.errors import CcrepError
from ccrep_core.text import printable

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_EXTRAS = {
    **dict.fromkeys(["accelerate", "lightgbm", "nltk", "sklearn", "tensorboard"], "train"),
    **dict.fromkeys(["dbos", "flask", "github", "prometheus_client", "waitress"], "github"),
}


class Program(click.Group):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        names = {"help_option_names": ["-h", "--help"]}
        super().__init__(*arguments, context_settings=names, **options)

    def invoke(self, context: click.Context) -> Any:
        # Collecting while modules load, and again at exit, is a sixth of a short command's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # What git expects.
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise
        except ModuleNotFoundError as error:
            if not (extra := _EXTRAS.get(error.name or "")):
                raise
            cause = f"this needs the `{extra}` extra; in ccrep's folder, install '.[{extra}]'"
        except CcrepError as error:
            cause = str(error)
        except OSError as error:
            is_full = error.errno in _NO_ROOM or "No usable temporary directory" in str(error)
            cause = f"{error}; free some disk space" if is_full else str(error)
        click.echo(f"ccrep: {printable(cause)}", err=True)
        sys.exit(1)
