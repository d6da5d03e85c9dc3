"""Time a click in the explorer on fitted networks, with and without whiskers and arcs' widths.

python benchmarks/explorer_trust.py NETWORKS_FOLDER [NETWORK ...]

Each click comes while the whiskers of the one before are still being computed.
"""

import sys
from pathlib import Path

import harness
import numpy as np
from explorer import CLICKS, chromium, click
from playwright.sync_api import Page, sync_playwright

import sepset as ss


def choose_marks(page: Page, are_on: bool) -> None:
    page.wait_for_selector(".of-whiskers")
    page.get_by_role("tab", name="Trust").click()
    if are_on:
        page.get_by_role("button", name="Arcs").click()
    page.get_by_role("checkbox").click()  # widths start off, and whiskers on
    page.wait_for_selector("#panel[aria-busy=false]")
    page.get_by_role("tab", name="Node").click()


def main() -> None:
    harness.print_machine("playwright")
    harness.print_head(["network", "nodes", "whiskers and widths", "click, median ms", "slowest"])
    with sync_playwright() as playwright:
        browser = chromium(playwright)
        for name in sys.argv[2:] or ("win95pts", "pathfinder"):
            truth, rng = harness.load(Path(sys.argv[1]), name), np.random.default_rng(0)
            net = ss.fit(truth, ss.sample(truth, 2000, seed=0))
            case = harness.forward_sample(net, 1, rng)
            chosen = rng.choice(net.names, CLICKS, replace=False)
            for are_on in (False, True):
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                with ss.explore(net, browser=False, wait=False) as explorer:
                    page.goto(explorer.url)
                    choose_marks(page, are_on)
                    times = [click(page, node, int(case[node][0])) for node in chosen]
                    figures = [float(np.median(times)), float(max(times))]
                    harness.print_row([name, len(net), "on" if are_on else "off", *figures])
                page.close()


if __name__ == "__main__":
    main()
