"""Two tabs on one explorer, and a tab that loses its server."""

from contextlib import contextmanager

import pytest
from gestures import box, build, button, card, enter, shows, state, tab
from playwright.sync_api import expect

import sepset as ss

BURGLARY = ss.example("burglary")


@contextmanager
def deaf(page):
    """Keep a tab from hearing of changes: each time it looks, it is told what it has already."""
    with page.expect_response("**/do/look") as looked:
        pass
    text = looked.value.text()
    page.route("**/do/look", lambda route: route.fulfill(body=text, content_type="text/json"))
    # It hears again from its first refusal on, which is how a stale tab finds out.
    page.on("response", lambda response: response.status == 409 and page.unroute("**/do/look"))
    yield
    page.unroute("**/do/look")


def test_a_second_tab_shows_the_findings_of_its_figures(visit):
    first = visit(BURGLARY)
    second = visit(beside=first)
    panel = tab(second, "Explain")
    first.bring_to_front()
    state(first, "Alarm").click()
    second.bring_to_front()
    shows(second, "Burglary", "37.4%")
    expect(second.locator(".chips")).to_contain_text("Alarm = yes")
    expect(panel.locator("[data-freshness=current]")).not_to_contain_text("Alarm")


def test_a_stale_tab_gets_no_answer_for_findings_that_it_does_not_show(visit):
    first = visit(BURGLARY)
    second = visit(beside=first)
    with deaf(second):
        state(first, "Alarm").click()
        shows(first, "Burglary", "37.4%")
        expect(tab(second, "Explain").locator(".score").first).to_be_visible()
        assert "Alarm = yes" in second.locator(".chips").inner_text()


def test_undo_takes_another_tabs_work_only_on_request(visit):
    first = visit(BURGLARY)
    second = visit(beside=first)
    state(second, "Alarm").click()
    shows(first, "Burglary", "37.4%")
    with deaf(second):
        build(first, "Alarm")
        enter(first, "Name", "Siren")
        expect(card(first, "Siren")).to_be_visible()
        button(second, "Undo").click()
        expect(second.get_by_role("alert")).to_contain_text("another tab had changed")
    button(second, "Undo").click()
    expect(second.get_by_role("alert")).to_contain_text("made in another tab")
    assert "Siren" in first.explorer.network
    button(second, "Undo it anyway").click()
    expect(card(first, "Alarm")).to_contain_text("observed")


def test_a_row_typed_in_a_stale_tab_goes_to_its_own_row_or_nowhere(visit):
    first = visit(BURGLARY)
    second = visit(beside=first)
    build(first, "Alarm")
    build(second, "JohnCalls")
    with deaf(second):
        button(first, "Move the state yes down").click()
        expect(box(first, "State 1")).to_have_value("no")
        enter(second, "yes given Alarm = yes", "0.6")
        enter(second, "no given Alarm = yes", "0.4")
        expect(second.locator(".grid tbody th")).to_have_text(["no", "yes"])
    shows(first, "JohnCalls", "5.1%")
    assert first.explorer.network["JohnCalls"].table.tolist() == [[0.05, 0.95], [0.6, 0.4]]
    with deaf(second):
        button(first, "Delete the state yes").click()
        expect(card(first, "Alarm").locator(".state")).to_have_count(1)
        enter(second, "yes given Alarm = yes", "0.77")
        expect(second.get_by_role("alert")).to_contain_text("“0.77” was not entered")
    second.reload()
    expect(second.locator(".grid input").first).to_have_value("0.05")
    expect(second.locator(".unfinished")).to_have_count(0)


def test_without_the_server_figures_are_struck_out(visit):
    page = visit(BURGLARY)
    state(page, "Alarm").click()
    figure = tab(page, "Explain").locator(".score").first
    expect(figure).to_be_visible()
    page.explorer.close()
    expect(button(page, "Retry")).to_be_visible()
    for each in (figure, state(page, "Burglary").locator(".percent"), page.locator(".figure")):
        expect(each).to_have_css("text-decoration-line", "line-through")


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_what_is_typed_while_the_server_is_away_arrives_later(visit, is_reloaded):
    page = visit(BURGLARY)
    build(page, "Burglary")
    page.route("**/do/*", lambda route: route.abort())
    enter(page, "yes", "0.25")
    enter(page, "no", "0.75")
    button(page, "Retry").click()
    expect(page.locator("#cards")).to_have_attribute("data-freshness", "stale")
    if is_reloaded:
        page.reload()
    page.unroute("**/do/*")
    shows(page, "Burglary", "25.0%")
    expect(page.locator("#cards")).to_have_attribute("data-freshness", "current")
    expect(button(page, "Retry")).to_be_hidden()


def test_a_question_that_failed_can_be_asked_again(visit):
    page = visit(BURGLARY)
    page.route("**/ask/beliefs", lambda route: route.fulfill(status=500, body="Broken."), times=1)
    state(page, "Alarm").click()
    expect(page.locator("#cards")).to_have_attribute("data-freshness", "stale")
    button(page, "Try again").click()
    shows(page, "Burglary", "37.4%")
