"""Beliefs that were begun ahead of the page's question."""

from threading import Event

import pytest

import sepset as ss
from sepset.errors import warn
from sepset.explorer import head_start
from sepset.explorer.document import Document
from sepset.explorer.scene import Finding, Scene

DOCUMENT = Document.opened(ss.example("flu"), "flu")
YES, NO = (Scene(DOCUMENT, {"Flu": Finding("observed", state)}) for state in (0, 1))


def test_a_slow_answer_is_neither_repeated_nor_given_for_another_scene(monkeypatch):
    asked, may_end = [], Event()

    def beliefs(scene):
        asked.append(scene)
        if scene is YES:
            may_end.wait(60)
            warn("It was slow.")
        return {"of": scene}

    monkeypatch.setattr(head_start, "beliefs", beliefs)
    early = head_start.HeadStart()
    early.begin(YES)
    early.begin(NO)
    assert early.beliefs(NO) == {"of": NO}
    may_end.set()
    with pytest.warns(ss.SepsetWarning, match="It was slow"):
        assert early.beliefs(YES) == {"of": YES}
    assert (asked.count(YES), asked.count(NO)) == (1, 1)


def test_an_error_waits_for_the_question(monkeypatch):
    early = head_start.HeadStart()
    with monkeypatch.context() as patched:
        patched.setattr(head_start, "beliefs", lambda scene: ss.example("no such example"))
        early.begin(YES)
        with pytest.raises(ss.SepsetError, match="no such example"):
            early.beliefs(YES)
    early.begin(NO)
    assert dict(early.beliefs(NO)["marginals"])["Flu"] == [0, 1]
