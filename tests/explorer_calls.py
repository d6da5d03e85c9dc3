"""The explorer's calls without a server or a browser, and models of each kind to try them on."""

import json
from base64 import b64decode
from pathlib import Path

import sepset as ss
from sepset.explorer.calls import calls_on
from sepset.explorer.workspace import Caller, Workspace

N = ss.Normal
BIRDS = ss.Network(
    [
        ss.Node("sex", ["female", "male"], table=[0.5, 0.5]),
        ss.Node("species", ["Adelie", "Gentoo"], table=[0.6, 0.4]),
        ss.GaussianNode(
            "flipper", table=N(188, 5, {("sex", "male"): 6, ("species", "Gentoo"): 26})
        ),
        ss.GaussianNode(
            "mass",
            ["sex", "flipper"],
            {"female": N(-5400, 390, {"flipper": 47}), "male": N(-5000, 370, {"flipper": 47})},
        ),
        ss.GaussianNode(
            "dive",
            ["species"],
            {"Adelie": N(1.5, 0.5), "Gentoo": N(2.2, 0.5)},
            transform=ss.Asinh(20),
        ),
    ]
)
TANK = ss.DynamicNetwork(
    [
        ss.GaussianNode("level", table=N(50, 20)),
        ss.GaussianNode("level", table=N(0, 1, {ss.past("level"): 1})),
        ss.GaussianNode("gauge", table=N(0, 2, {"level": 1})),
    ]
)


class Desk:
    """Makes the page's calls. Each answer goes through JSON, as it would on its way there."""

    def __init__(self, model=None, given=None):
        self.workspace = Workspace(ss.Network([]) if model is None else model, given)
        self._calls = calls_on(self.workspace)

    @property
    def net(self):
        return self.workspace.scene.net

    def do(self, action, confirmed=False, **arguments):
        return self._call(f"do/{action}", Caller(confirmed=confirmed), arguments)

    def ask(self, question, **arguments):
        return self._call(f"ask/{question}", Caller(), arguments)

    def type(self, name, row, column, text, step=None):
        """Type into a cell and leave it. Return what is wrong with its row, if anything."""
        grid = self.ask("table", name=name, page=0, step=step)
        cell = {"row": grid["rows"][row]["id"], "column": grid["columnIds"][column]}
        self.do("set_cell", name=name, **cell, to=text, finished=True)
        draft = self.ask("table", name=name, page=0, step=step)["rows"][row]["draft"]
        return draft and draft["fault"]

    def saved(self, name):
        Path(name).write_bytes(b64decode(self.ask("save", name=name, rename=True)))
        return ss.read(name)

    def picture(self):
        return b64decode(self.ask("export", name="a.dot", bars=True, trail=[])).decode()

    def _call(self, path, caller, arguments):
        return json.loads(json.dumps(self._calls[path](caller, **arguments), allow_nan=False))
