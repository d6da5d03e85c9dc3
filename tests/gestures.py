"""What a user does in the explorer's page."""

import json

from playwright.sync_api import expect


def card(page, name):
    return page.locator(f".card[data-name={json.dumps(name, ensure_ascii=False)}]")


def state(page, name, place=0):
    return card(page, name).locator(".state").nth(place)


def shows(page, name, figure):
    """Wait until a node's first state has this percentage."""
    expect(state(page, name).locator(".percent")).to_have_text(figure)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def select(page, name):
    card(page, name).locator(".heading").click()


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.locator("#panel")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def download(page, opener, extension, submit):
    button(page, opener).click()
    page.locator("dialog[open] select").select_option(extension)
    with page.expect_download() as started:
        button(page, submit).click()
    started.value.save_as(started.value.suggested_filename)
    expect(page.locator("dialog[open]")).to_have_count(0)
    return started.value.suggested_filename


def drop(page, name, text):
    transfer = page.evaluate_handle(
        "([name, text]) => { const t = new DataTransfer(); t.items.add(new File([text], name));"
        " return t }",
        [name, text],
    )
    page.dispatch_event("#canvas", "drop", {"dataTransfer": transfer})
