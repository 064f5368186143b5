"""Fuzzes refold. See README.md in this folder."""

import argparse
import contextlib
import sys
from pathlib import Path

GUIDED = ("text", "bytecode")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzer", choices=[*GUIDED, "structure", "pipelines", "replay"])
    parser.add_argument("folder", type=Path, help="where inputs and findings are kept")
    parser.add_argument("--seconds", type=int, default=1200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--more-seeds", type=Path, action="append", default=[], help="a folder of .mlir files")
    return parser.parse_args()


def main() -> int:
    arguments = _arguments()
    with contextlib.ExitStack() as stack:
        if arguments.fuzzer in GUIDED:  # refold must be instrumented as it is first imported
            import atheris

            stack.enter_context(atheris.instrument_imports(include=["refold"], enable_loader_override=False))
        import campaigns

        return campaigns.run(
            arguments.fuzzer, arguments.folder, arguments.seconds, arguments.seed, arguments.more_seeds
        )


if __name__ == "__main__":
    sys.exit(main())
