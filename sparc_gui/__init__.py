"""The desktop app: views and commands over `sparc_core.annotation`."""
