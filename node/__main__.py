import sys

if sys.argv[1:2] == ["hook"] and (len(sys.argv) == 2 or sys.argv[2:-1] == ["--host"]):
    # It runs around every tool call of an assistant, so it does without the command line's parser.
    from .assistants.hooks import run

    run(*sys.argv[3:])
else:
    from .cli.main import main

    sys.exit(main())
