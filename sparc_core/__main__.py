"""`python -m sparc_core` is `sparc`, so that `torchrun -m sparc_core` works."""

from sparc_core.cli import main

main()
