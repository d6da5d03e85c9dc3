"""Time the explorer in headless Chromium: from a click until the new bars are painted.

python benchmarks/explorer.py NETWORKS_FOLDER [NETWORK ...]
"""

import shutil
import sys
from pathlib import Path

import harness
import numpy as np
from playwright.sync_api import Page, sync_playwright

import sepset as ss

CLICKS = 20

# The timeout after a frame's callback runs when that frame has been painted.
WATCH = """() => {
    const evidence = document.querySelector("#evidence");
    window.took = new Promise((resolve) => {
        let start;
        addEventListener("pointerup", (event) => { start = event.timeStamp }, { once: true });
        const watcher = new MutationObserver(() => {
            if (evidence.ariaBusy === "true") return;
            watcher.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
        });
        watcher.observe(evidence, { attributeFilter: ["aria-busy"] });
    });
}"""


def click(page: Page, name: str, state: int) -> float:
    page.locator("#search").fill(name)
    page.keyboard.press("Enter")
    page.wait_for_timeout(300)
    page.evaluate(WATCH)
    page.locator(f'.card[data-name="{name}"] .state').nth(state).click()
    return page.evaluate("() => window.took")


def milliseconds_a_frame(page: Page, steps: int = 60) -> float:
    """While the graph is dragged across the screen."""
    page.mouse.move(2, 400)
    page.mouse.down(button="middle")
    seconds, _ = harness.timed(lambda: page.mouse.move(900, 500, steps=steps))
    page.mouse.up(button="middle")
    return 1000 * seconds / steps


def main() -> None:
    harness.print_machine("playwright")
    harness.print_head(
        ["network", "nodes", "first bars, s", "click, median ms", "slowest", "panning, ms a frame"]
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in sys.argv[2:] or ("alarm", "hailfinder", "pathfinder", "munin"):
            net, rng = harness.load(Path(sys.argv[1]), name), np.random.default_rng(0)
            ss.marginals(ss.Network(net.values()))  # so that the kernels are compiled
            case = harness.forward_sample(net, 1, rng)
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            starting, explorer = harness.timed(
                lambda net=net: ss.explore(net, browser=False, wait=False)
            )
            with explorer:
                loading, _ = harness.timed(
                    lambda page=page, url=explorer.url: (
                        page.goto(url),
                        page.wait_for_selector("#evidence[aria-busy=false]"),
                    )
                )
                chosen = rng.choice(net.names, CLICKS, replace=False)
                times = [click(page, node, int(case[node][0])) for node in chosen]
                assert len(explorer.given) == CLICKS
                figures = [float(np.median(times)), float(max(times)), milliseconds_a_frame(page)]
                harness.print_row([name, len(net), starting + loading, *figures])
            page.close()


if __name__ == "__main__":
    main()
