"""Trains on model-labelled lines. A threshold is set by how many held-out harmless lines it would hold."""

import argparse

from . import advice, values

_CLASSIFIERS = {"advice": advice.run, "values": values.run}

parser = argparse.ArgumentParser(prog="scripts/trial risks", description=__doc__)
parser.add_argument("only", nargs="?", choices=_CLASSIFIERS, help="risky advice, or handed-over values")
parser.add_argument("--write", action="store_true", help="replace the weights in the package")
parser.add_argument("--errors", action="store_true", help="list the held-out lines that it gets wrong")
options = parser.parse_args()
for name, run in _CLASSIFIERS.items():
    if options.only in (None, name):
        run(options.errors, options.write)
