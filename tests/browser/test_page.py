"""The page's bad input."""

import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("at=95,8", "latitude: should be less than or equal to 90"),
        ("at=NaN,8", "at: should be LAT,LON"),
        ("at=10,10", "outside this place's data"),
        ("quality=best", "quality: should be low, medium, high or auto"),
        ("mode=swim", "mode: should be 'orbit'"),
        ("vehicle=tank", "unknown type 'tank'"),
    ],
)
def test_a_bad_address_gets_a_message_that_names_the_cause(page, moor, query, cause):
    page.goto(f"{moor}/?render=demand&{query}")
    expect(page.get_by_role("alert")).to_contain_text(cause)


def test_a_refusal_is_shown_and_leaves_the_flight_going(page, moor):
    page.goto(f"{moor}/?render=demand&vehicle=twin")
    page.wait_for_function("() => window.earthView")
    plane = page.evaluate("earthView.vehicleStatus().id")
    for label, cause in (("Boat", "no mapped water within 5 km"), ("Drive", "no mapped road within 5 km")):
        page.get_by_role("button", name=label).click()
        expect(page.get_by_role("alert")).to_contain_text(cause)
        assert page.evaluate("earthView.vehicleStatus().id") == plane
    expect(page.get_by_role("button", name="Fly")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("h1")).to_have_text("<img src=x onerror=alert(1)> moor")
