"""The entry point of `refold-opt`. It stands outside the package so that it runs before that is imported."""

import gc


def opt() -> None:
    gc.disable()  # the process is short-lived, and what it allocates stays in use
    from refold.cli.opt import main

    main()
