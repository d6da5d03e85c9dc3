"""Time the explorer in headless Chromium: from a click until the new bars are painted.

The slower figures of a large model, such as each option's expected utility, follow them.

python benchmarks/explorer.py NETWORKS_FOLDER [NETWORK ...]

The names mixed, diagram and dynamic stand for made-up models of 100 nodes.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import harness
import numpy as np
from playwright.sync_api import Browser, Page, Playwright, sync_playwright

import sepset as ss
from sepset.explorer.document import Document
from sepset.explorer.questions import beliefs
from sepset.explorer.scene import Scene

CLICKS = 20

# The timeout after a frame's callback runs when that frame has been painted.
WATCH = """() => {
    const evidence = document.querySelector("#evidence");
    window.took = new Promise((resolve) => {
        let start;
        const begin = (event) => { start = event.timeStamp };
        for (const name of ["pointerup", "keydown"])
            addEventListener(name, begin, { once: true, capture: true });
        const watcher = new MutationObserver(() => {
            if (!start || evidence.ariaBusy === "true") return;
            watcher.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
        });
        watcher.observe(evidence, { attributeFilter: ["aria-busy"] });
    });
}"""


def chance_nodes(n: int, rng: np.random.Generator) -> list[ss.Node]:
    """Each has three states, and one or two parents among the eight before it."""
    nodes = []
    for i in range(n):
        parents = sorted({f"v{p}" for p in rng.integers(max(0, i - 8), i, 2)}) if i else []
        nodes.append(ss.Node(f"v{i}", list("abc"), parents, rows(rng, len(parents))))
    return nodes


def rows(rng: np.random.Generator, n_parents: int) -> np.ndarray:
    return rng.dirichlet([1] * 3, [3] * n_parents)


def mixed(rng: np.random.Generator) -> ss.Network:
    """50 labels, and 50 numbers in pairs, each with a regression for each state of a label."""
    numbers = []
    for i in range(50):
        weights = {f"x{i - 1}": 0.7} if i % 2 else {}
        normals = {state: ss.Normal(rng.normal(0, 2), 1, weights) for state in "abc"}
        numbers.append(ss.GaussianNode(f"x{i}", [f"v{i}", *weights], normals))
    return ss.Network([*chance_nodes(50, rng), *numbers])


def diagram(rng: np.random.Generator) -> ss.InfluenceDiagram:
    """94 chance nodes, and 3 decisions in a row, each with an observation and a utility."""
    nodes: list[Any] = chance_nodes(94, rng)
    for i in range(3):
        known = [f"v{30 * i + 20}", *([f"d{i - 1}"] if i else [])]
        worth = ss.Utility(f"u{i}", [f"d{i}", f"v{30 * i + 25}"], rng.normal(0, 100, (3, 3)))
        nodes += [ss.Decision(f"d{i}", list("abc"), known), worth]
    return ss.InfluenceDiagram(nodes)


def dynamic(rng: np.random.Generator) -> ss.DynamicNetwork:
    """100 variables over the explorer's 10 steps. Three have a past of their own."""
    nodes = chance_nodes(100, rng)
    later = [
        ss.Node(n.name, n.states, [*n.parents, ss.past(n.name)], rows(rng, len(n.parents) + 1))
        for n in nodes[:3]
    ]
    return ss.DynamicNetwork([*nodes, *later])


MADE_UP = {"mixed": mixed, "diagram": diagram, "dynamic": dynamic}


def model_and_case(name: str, rng: np.random.Generator) -> tuple[Any, dict[str, Any]]:
    """Return a model, and a state's place or a number for each variable that may be observed."""
    if name not in MADE_UP:
        net = harness.load(Path(sys.argv[1]), name)
        return net, {v: int(codes[0]) for v, codes in harness.forward_sample(net, 1, rng).items()}
    model = MADE_UP[name](rng)
    labels = {v: int(rng.integers(3)) for v in model if v.startswith("v")}
    return model, labels | {v: round(rng.normal(), 2) for v in model.continuous}


def click(page: Page, name: str, finding: int | float) -> float:
    """Time a click on a state, or the Enter after a typed number."""
    page.locator("#search").fill(name)
    page.keyboard.press("Enter")
    if isinstance(finding, float):
        page.keyboard.press("ArrowDown")
        page.keyboard.type(str(finding))
    page.wait_for_timeout(300)
    page.evaluate(WATCH)
    if isinstance(finding, float):
        page.keyboard.press("Enter")
    else:
        page.locator(f'.card[data-name="{name}"] .state').nth(finding).click()
    took = page.evaluate("() => window.took")
    page.wait_for_selector("#evidence:not(.awaited)")
    return took


def milliseconds_a_frame(page: Page, steps: int = 60) -> float:
    """While the graph is dragged across the screen."""
    page.mouse.move(2, 400)
    page.mouse.down(button="middle")
    seconds, _ = harness.timed(lambda: page.mouse.move(900, 500, steps=steps))
    page.mouse.up(button="middle")
    return 1000 * seconds / steps


def chromium(playwright: Playwright) -> Browser:
    programs = map(shutil.which, ("chromium", "chromium-headless-shell"))
    return playwright.chromium.launch(executable_path=next(filter(None, programs), None))


def main() -> None:
    harness.print_machine("playwright")
    harness.print_head(
        ["network", "nodes", "first bars, s", "click, median ms", "slowest", "panning, ms a frame"]
    )
    with sync_playwright() as playwright:
        browser = chromium(playwright)
        for name in sys.argv[2:] or ("alarm", "hailfinder", "pathfinder", "munin", *MADE_UP):
            net, case = model_and_case(name, rng := np.random.default_rng(0))
            if name in MADE_UP:  # so that the kernels are compiled
                beliefs(Scene(Document.opened(MADE_UP[name](np.random.default_rng(1)), name)))
            else:
                ss.marginals(ss.Network(net.values()))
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
                chosen = rng.choice([v for v in net if v in case], CLICKS, replace=False)
                times = [click(page, node, case[node]) for node in chosen]
                assert len(explorer.given) == CLICKS
                figures = [float(np.median(times)), float(max(times)), milliseconds_a_frame(page)]
                harness.print_row([name, len(net), starting + loading, *figures])
            page.close()


if __name__ == "__main__":
    main()
