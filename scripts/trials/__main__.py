"""Runs the trial that is named, or lists them all."""

import ast
import pkgutil
import runpy
import sys
from pathlib import Path

_FOLDER = Path(__file__).parent


def _summary(name: str) -> str:
    file = _FOLDER / name / "__init__.py" if (_FOLDER / name).is_dir() else _FOLDER / f"{name}.py"
    return (ast.get_docstring(ast.parse(file.read_text("utf-8"))) or "").partition("\n")[0]


names = [module.name for module in pkgutil.iter_modules([str(_FOLDER)]) if module.name[0] != "_"]
if len(sys.argv) < 2 or sys.argv[1] not in names:
    print("usage: scripts/trial NAME [--help]\n")
    for name in names:
        print(f"  {name:<12}{_summary(name)}")
    sys.exit(0 if sys.argv[1:] in ([], ["--help"]) else 2)
runpy.run_module(f"trials.{sys.argv.pop(1)}", run_name="__main__")
