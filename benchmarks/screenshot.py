"""Retake the README's picture of the page: python -m benchmarks.screenshot"""

from pathlib import Path

from benchmarks.page import chromium, running_app

SCREENSHOT = Path(__file__).parents[1] / "docs" / "page.jpg"


def main() -> None:
    with running_app() as (url, _), chromium() as browser:
        page = browser.new_page(viewport={"width": 1224, "height": 1600})
        page.goto(url)
        page.get_by_role("button", name="Try the example").click()
        page.wait_for_selector("#one .thirds")
        page.wait_for_selector(".pending", state="detached")
        bottom = page.locator("#one .thirds").evaluate("cards => cards.getBoundingClientRect().bottom")
        page.screenshot(path=SCREENSHOT, quality=84, clip={"x": 0, "y": 0, "width": 1224, "height": bottom + 12})
    print(f"{SCREENSHOT}: {SCREENSHOT.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
