"""Opens a file in a real Chromium that has no network."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

from .lab.paths import write


@contextlib.contextmanager
def opened(path):
    """The page, and a list that collects whatever it fetches, logs as an error or pops up."""
    offline = write(
        path.with_name("chromium"), f'#!/bin/sh\nexec unshare --net {shutil.which("chromium")} "$@"\n', 0o755
    )
    with sync_playwright() as playwright:
        page, surprises = (
            playwright.chromium.launch(executable_path=offline).new_page(viewport={"width": 1200, "height": 800}),
            [],
        )
        page.on("request", lambda request: request.url == path.as_uri() or surprises.append(request.url))
        page.on("console", lambda message: message.type == "error" and surprises.append(message.text))
        page.on("pageerror", surprises.append)
        page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        yield page, surprises
