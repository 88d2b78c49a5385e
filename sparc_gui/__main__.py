"""`python -m sparc_gui` is `sparc-gui`."""

from sparc_gui.main import main

main()
