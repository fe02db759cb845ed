"""The system's Chromium, which asks nothing of the network by itself."""

import shutil

PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


def launch(playwright):
    return playwright.chromium.launch(executable_path=PROGRAM, args=_OFFLINE)
