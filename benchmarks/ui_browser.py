"""Use `edgeleaf ui` in a real browser, at desktop and phone width. Writes results/ui_browser.json.

    python benchmarks/ui_browser.py RUN PHOTO --screenshots DIR [--chromium PATH] [-- MORE UI OPTIONS]

Needs playwright. Times each step, and fails if the page asks for anything that is not on its own server.
"""

import argparse
import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from edgeleaf.measure.hardware import cpu_name

RESULTS = Path(__file__).parent / "results" / "ui_browser.json"
SCREENS = {"desktop": (1280, 900), "phone": (390, 844)}
PATIENCE_SECONDS = 90
BROWSER_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # a stray request is recorded, not sent
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]


@contextmanager
def timed(seconds, step):
    start = time.perf_counter()
    yield
    seconds[step] = round(time.perf_counter() - start, 3)


@contextmanager
def server(arguments, seconds):
    with socket.create_server(("127.0.0.1", 0)) as trial:
        port = trial.getsockname()[1]
    process = subprocess.Popen([sys.executable, "-m", "edgeleaf", "ui", *arguments, "--port", str(port)])
    try:
        with timed(seconds, "server_start"):
            while process.poll() is None:
                with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            else:
                sys.exit("The server did not start.")
        yield f"127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def wait_for_other(page, selector, before):
    """Until the picture at `selector` is there and is not `before`."""
    changed = "([selector, before]) => ![undefined, before].includes(document.querySelector(selector)?.src)"
    page.wait_for_function(changed, arg=[selector, before])


def visit(page, address, photo, screenshot):
    seconds, diagnosed, heat = {}, ".diagnosis img", ".heat img"
    with timed(seconds, "first_load"):
        page.goto(f"http://{address}")
        page.locator(".classes").wait_for()
    screenshot("start")
    with timed(seconds, "upload_to_heat_map"):
        with timed(seconds, "upload_to_diagnosis"):
            page.locator("input[type=file]").set_input_files(photo)
            wait_for_other(page, diagnosed, "")
        wait_for_other(page, heat, "")
    screenshot("diagnosis")
    before = [page.locator(each).first.get_attribute("src") for each in (diagnosed, heat)]
    with timed(seconds, "camera_to_heat_map"):
        with timed(seconds, "camera_to_diagnosis"):
            page.get_by_role("slider").press("End")
            wait_for_other(page, diagnosed, before[0])
        wait_for_other(page, heat, before[1])
    screenshot("worst-camera")
    for tab, heading in (
        ("Model analysis", "Where it goes wrong"),
        ("Compare runs", "Accuracy against latency"),
    ):
        with timed(seconds, tab.lower().replace(" ", "_")):
            page.get_by_role("tab", name=tab).click()
            page.get_by_role("heading", name=heading).wait_for()
        screenshot(tab.lower().replace(" ", "-"))
    page.get_by_role("tab", name="Diagnose").click()
    page.locator(heat).first.wait_for()  # the photo has outlived the other tabs
    page.get_by_text("Take one").click()
    page.locator(".classes").wait_for()
    page.wait_for_function("document.querySelector('video')?.currentTime > 0.5")
    page.get_by_role("button", name="Take Photo").click()
    page.locator(heat).first.wait_for()
    screenshot("taken")
    return seconds


def check_screen(browser, screen, address, options, requests):
    width, height = SCREENS[screen]
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.on("websocket", lambda connection: requests.append(connection.url))

        def screenshot(name):
            expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
            expect(page.get_by_test_id("stException")).to_have_count(0)
            main = page.get_by_test_id("stMain")
            assert main.evaluate("main => main.scrollWidth <= main.clientWidth"), f"{name} scrolls sideways"
            # Streamlit scrolls inside the window, so only a taller window shows the whole page.
            page.set_viewport_size({"width": width, "height": main.evaluate("main => main.scrollHeight")})
            page.screenshot(path=options.screenshots / f"{screen}-{name}.png", animations="disabled")
            page.set_viewport_size({"width": width, "height": height})

        return visit(page, address, options.photo, screenshot)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("photo", type=Path)
    parser.add_argument("more", nargs="*")
    parser.add_argument("--screenshots", type=Path, required=True)
    parser.add_argument("--chromium", help="Default: playwright's own.")
    parser.add_argument("--screen", choices=SCREENS, action="append")
    parser.add_argument("--out", type=Path, default=RESULTS)
    options = parser.parse_intermixed_args()
    seconds, requests = {}, []
    with server([options.run, *options.more], seconds) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=options.chromium, args=BROWSER_FLAGS)
        # The first screen meets a cold server, and the second one with its models loaded.
        for screen in options.screen or SCREENS:
            seconds[screen] = check_screen(browser, screen, address, options, requests)
        browser.close()
    outside = [url for url in requests if urlsplit(url).netloc not in ("", address)]
    result = {"cpu": cpu_name(), "seconds": seconds, "requests": len(requests), "outside_requests": outside}
    options.out.write_text(json.dumps(result, indent=2) + "\n")
    print(json.dumps(result, indent=2))
    sys.exit(bool(outside))


if __name__ == "__main__":
    main()
