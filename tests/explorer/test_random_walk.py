"""A seeded walk over two tabs, beside a plain record of what the user should have by now.

The record is kept with the library's own edits, by label. After each step both tabs must show its
findings, its unfinished rows and its figures, and the server must hold its network.
"""

import random
from dataclasses import dataclass, field, replace
from itertools import count, product

import numpy as np
import pytest
from gestures import box, button, enter, eventually, state, tab
from playwright.sync_api import expect

import sepset as ss

SEED, ROUNDS = 1, 2
READ_PAGE = """() => {
    const texts = (within, part) => [...within.querySelectorAll(part)].map((e) => e.textContent);
    const cards = [...document.querySelectorAll(".card")].map((card) => [card.dataset.name, {
        states: texts(card, ".state .label"),
        figures: texts(card, ".percent"),
        finding: texts(card, ".kind, [aria-pressed=true] .label").filter(Boolean),
        isUnfinished: card.classList.contains("unfinished"),
    }]);
    return {
        isCurrent: !document.querySelector("[data-freshness]:not([data-freshness=current])"),
        isAsking: document.body.dataset.mode === "ask",
        cards: Object.fromEntries(cards),
        evidence: texts(document, "[data-freshness=current] #probability"),
        explanations: texts(document, "#panel [data-freshness=current] .score"),
    };
}"""


@dataclass(frozen=True)
class Work:
    """A network with findings (kind, state), and drafts by (node, its parents' states)."""

    net: ss.Network
    findings: dict = field(default_factory=dict)
    drafts: dict = field(default_factory=dict)
    author: object = None

    def question(self):
        forced = {name: s for name, (kind, s) in self.findings.items() if kind == "do()"}
        return ss.intervene(self.net, forced), {n: s for n, (_, s) in self.findings.items()}


class Walk:
    """Each step does one thing in a tab, and returns the work that should follow, if it is new."""

    def __init__(self, net, tabs, seed):
        self.tabs, self.random, self.labels = tabs, random.Random(seed), count()
        self.past, self.work, self.future = [], Work(net), []
        self.typing = None  # the unfinished row that the very last change was typed in

    def round(self):
        """Return every kind of step, the main ones twice, in a random order."""
        moves = [self.observe, self.type_row, self.undo] * 2
        moves += [self.rename, self.reorder, self.toggle_arc, self.redo, self.reload]
        return self.random.sample(moves, len(moves))

    def step(self, move):
        page = self.random.choice(self.tabs)
        page.bring_to_front()
        if work := move(page, self.work.net[self.random.choice(self.work.net.names)]):
            self.push(work, page)

    def push(self, work, page):
        self.past.append(self.work)
        self.work, self.future, self.typing = replace(work, author=page), [], None

    def open(self, page, node, mode):
        button(page, mode).click()
        enter(page, "Find a node", node.name)
        if mode == "Build":
            page.wait_for_selector("#table[aria-busy=false] .grid")

    def observe(self, page, node):
        self.open(page, node, "Ask")
        label, kind = self.random.choice(node.states), self.random.choice(["observed", "do()"])
        state(page, node.name, node.states.index(label)).click(
            modifiers=["Shift"] if kind == "do()" else []
        )
        findings = dict(self.work.findings)
        if findings.pop(node.name, None) not in {(kind, label), ("do()", label)}:
            findings[node.name] = kind, label
        return replace(self.work, findings=findings)

    def type_row(self, page, node):
        """Type half of a row or all of it, and then leave by Enter, by a click or by a reload."""
        self.open(page, node, "Build")
        net, drafts = self.work.net, dict(self.work.drafts)
        key = self.random.choice(list(product(*(net[p].states for p in node.parents))))
        row = (node.name, frozenset(zip(node.parents, key, strict=True)))
        p = self.random.randrange(1, 1000) / 1000 + 0.0005  # unlike any number that is there
        box(page, self.cell(node, row, "yes")).fill(f"{p:.4f}")
        drafts[row] = f"{p:.4f}"
        if self.random.random() < 0.6:
            box(page, self.cell(node, row, "no")).fill(f"{1 - p:.4f}")
            net = net.with_rows(node.name, {key: {"yes": p, "no": 1 - p}})
            del drafts[row]
        leave = [lambda: page.keyboard.press("Enter"), button(page, "Ask").click, page.reload]
        self.random.choice(leave)()
        work = replace(self.work, net=net, drafts=drafts)
        if (self.work.author, self.typing) == (page, row):  # more typing in a row is the same step
            self.work = replace(work, author=page)
        else:
            self.push(work, page)
        self.typing = row if row in drafts else None

    def cell(self, node, row, label):
        condition = ", ".join(f"{parent} = {dict(row[1])[parent]}" for parent in node.parents)
        return f"{label} given {condition}" if condition else label

    def rename(self, page, node):
        self.open(page, node, "Build")
        names = {node.name: f"n{next(self.labels)}"}
        enter(page, "Name", names[node.name])

        def new(name):
            return names.get(name, name)

        drafts = {
            (new(name), frozenset((new(parent), s) for parent, s in key)): text
            for (name, key), text in self.work.drafts.items()
        }
        findings = {new(name): finding for name, finding in self.work.findings.items()}
        return Work(self.work.net.rename(names), findings, drafts)

    def reorder(self, page, node):
        self.open(page, node, "Build")
        if len(node.parents) > 1:
            button(page, f"Move the parent {node.parents[0]} down").click()
            parents = [node.parents[1], node.parents[0], *node.parents[2:]]
            return replace(self.work, net=self.work.net.with_parents(node.name, parents))
        button(page, f"Move the state {node.states[0]} down").click()
        return replace(self.work, net=self.work.net.with_states(node.name, node.states[::-1]))

    def toggle_arc(self, page, node):
        net, below = self.work.net, self.work.net.dag.descendants([node.name])
        if not (possible := [name for name in net if name not in {node.name, *below}]):
            return None
        self.open(page, node, "Build")
        parent = self.random.choice(possible)
        drafts = {row: text for row, text in self.work.drafts.items() if row[0] != node.name}
        own = {row[1]: text for row, text in self.work.drafts.items() if row not in drafts}
        if parent in node.parents:
            button(page, f"Delete the arc from {parent}").click()
            if own:
                expect(page.locator("#notices")).to_contain_text("have no place now")
            return replace(self.work, net=net.without_arc(parent, node.name), drafts=drafts)
        box(page, "New parent").select_option(label=parent)
        button(page, "Add the arc").click()
        for (key, text), label in product(own.items(), net[parent].states):
            drafts[node.name, key | {(parent, label)}] = text
        return replace(self.work, net=net.with_arc(parent, node.name), drafts=drafts)

    def undo(self, page, node):
        if not self.past:
            return
        button(page, "Undo").click()
        if self.work.author is not page or self.is_edit_while_asking(page, self.past[-1]):
            expect(button(page, "Undo it anyway")).to_be_visible()
            if self.random.random() < 0.5:
                return
            button(page, "Undo it anyway").click()
        self.future.append(self.work)
        self.work, self.typing = self.past.pop(), None

    def redo(self, page, node):
        if self.future:
            button(page, "Redo").click()
            if self.is_edit_while_asking(page, self.future[-1]):
                button(page, "Redo it anyway").click()
            self.past.append(self.work)
            self.work = self.future.pop()

    def is_edit_while_asking(self, page, other):
        is_edit = other.net is not self.work.net or other.drafts != self.work.drafts
        return is_edit and button(page, "Ask").get_attribute("aria-pressed") == "true"

    def reload(self, page, node):
        page.reload()

    def check(self):
        """Wait for the server and both tabs to get there, and then compare every figure."""
        first, (net, given) = self.tabs[0], self.work.question()
        eventually(first, lambda: same(first.explorer.network, self.work.net))
        beliefs = ss.marginals(net, given)
        best = [each.posterior for each in ss.top_explanations(net, 5, given)]
        for page in self.tabs:
            shown = self.settled(page)
            for name, found in shown["cards"].items():
                figures = [float(text.strip("<>%")) / 100 for text in found["figures"]]
                slack = 0.001 if any(text[0] in "<>" for text in found["figures"]) else 0.00051
                assert figures == pytest.approx(beliefs[name].probabilities, abs=slack), name
            for text in shown["evidence"]:
                assert float(text) == pytest.approx(np.exp(ss.log_evidence(net, given)), rel=1e-3)
            if shown["isAsking"] and len(given) < len(net):
                scores = [float(text[:-1]) / 100 for text in shown["explanations"]]
                assert scores == pytest.approx(best, rel=0.006)

    def settled(self, page):
        unfinished = {name for name, _ in self.work.drafts}
        wanted = {
            name: (list(node.states), list(self.work.findings.get(name, ())), name in unfinished)
            for name, node in self.work.net.items()
        }
        shown = {}

        def is_there():
            shown.update(page.evaluate(READ_PAGE))
            cards = shown["cards"].items()
            found = {name: (c["states"], c["finding"], c["isUnfinished"]) for name, c in cards}
            return shown["isCurrent"] and found == wanted

        # A new number shows in nothing but the figures, so first let the tab hear of it.
        page.evaluate("async () => (await import('./sync.js')).look()")
        eventually(page, is_there)
        return shown

    def check_drafts(self, page):
        for row, text in self.work.drafts.items():
            node = self.work.net[row[0]]
            self.open(page, node, "Build")
            expect(box(page, self.cell(node, row, "yes"))).to_have_value(text)
            rows = sum(name == node.name for name, _ in self.work.drafts)
            expect(page.locator("tr.unfinished")).to_have_count(rows)


def same(a, b):
    return a.names == b.names and all(
        (x.states, x.parents) == (y.states, y.parents) and np.allclose(x.table, y.table)
        for x, y in zip(a.values(), b.values(), strict=True)
    )


def test_no_work_is_lost_and_no_figure_is_wrong(visit):
    net = ss.example("flu")
    tabs = [first := visit(net), visit(beside=first)]
    for page in tabs:
        page.bring_to_front()
        tab(page, "Explain")
    walk = Walk(net, tabs, SEED)
    for _ in range(ROUNDS):
        for move in walk.round():
            print(move.__name__)  # shown if it fails
            walk.step(move)
            walk.check()
        walk.check_drafts(tabs[1])
