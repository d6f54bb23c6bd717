"""Records the runs in node/demo/runs again: real frameworks and real errors, with a scripted model."""

import argparse
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    subprocess.run([CHECKOUT / "scripts/setup-frameworks"], check=True)
    recorder = [CHECKOUT / ".venv-agents/bin/python", "-m", "tests.adapters.record_demo", "node/demo/runs"]
    sys.exit(subprocess.run(recorder, cwd=CHECKOUT, check=False).returncode)
