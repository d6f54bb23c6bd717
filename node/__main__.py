"""The `fedke` command, and `python -m fedke.node`."""

import sys


def main() -> int:
    if sys.argv[1:2] == ["hook"] and (len(sys.argv) == 2 or sys.argv[2:-1] == ["--host"]):
        # It runs around every tool call of an assistant, so it does without the command line's parser.
        from .assistants.hooks import run

        run(*sys.argv[3:])
        return 0
    from .cli.main import main as run_command

    return run_command()


if __name__ == "__main__":
    sys.exit(main())
