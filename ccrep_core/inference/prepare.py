"""`python -m ccrep_core.inference.prepare TASK`, with a `Setup` on standard input.

A process of its own, so that torch and the unquantized weights leave memory afterwards.
"""

import sys

import huggingface_hub.utils
import msgspec

from ccrep_core.errors import CcrepError
from ccrep_core.inference.protocol import Setup, Task
from ccrep_core.inference.shelf import prepare

if __name__ == "__main__":
    huggingface_hub.utils.logging.set_verbosity_error()
    try:
        setup = msgspec.json.decode(sys.stdin.buffer.read(), type=Setup)
        prepare(setup, msgspec.convert(sys.argv[1], Task))
    except (CcrepError, OSError) as error:
        print(error)  # The client reports the last line of output.
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
