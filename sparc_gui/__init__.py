"""The desktop app: views and commands over `sparc_core.annotation`."""

MISSING_LIBRARIES = (
    "Qt needs system libraries; on Debian and Ubuntu: sudo apt install libegl1 libgl1 "
    "libgl1-mesa-dri libxkbcommon-x11-0 libdbus-1-3 libfontconfig1 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0"
)
