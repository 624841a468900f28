"""`python -m ccrep_core` is the `ccrep` command."""

from ccrep_core.cli import main

if __name__ == "__main__":
    main(prog_name="ccrep")
