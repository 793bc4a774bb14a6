from playwright.sync_api import expect
from pytest import approx

from tests.browser.acts import MARKUP, open_at


def test_searching_on_a_phone_goes_there_and_never_steers(page, vale):
    page.emulate_media(reduced_motion="reduce")
    page.set_viewport_size({"width": 390, "height": 700})
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    open_at(page, vale, 0, 0, mode="drive")
    field, options = (
        page.get_by_role("combobox", name="Search"),
        page.get_by_role("listbox").get_by_role("option"),
    )

    def search(text):
        field.click()
        field.fill(text)
        field.press("Enter")

    def assert_goes_to(east, north):
        latitude, longitude = vale.at(east, north).values()
        expect(page.locator("header p")).to_have_text(f"{latitude:.5f}, {longitude:.5f}")
        status = page.evaluate("earthView.vehicleStatus()")
        assert (status["kind"], status["latitude"]) == (None, approx(latitude, abs=1e-5))
        expect(page.locator("canvas")).to_be_focused()
        expect(options).to_have_count(0)

    field.click()
    expect(field).to_be_focused()
    sent.clear()
    page.keyboard.type("wasd r\n")
    expect(page.get_by_role("status").filter(has_text="Nothing found for “wasd r”")).to_be_visible()
    assert set(sent) <= {"ping"}
    search("95, 8")
    expect(page.get_by_role("search")).to_contain_text("latitude: should be less than or equal to 90")
    field.press("Escape")
    expect(page.locator("canvas")).to_be_focused()

    search("mill")
    expect(options).to_contain_text([f"Mill {MARKUP} Pond", "Mill Road"])
    for part in (field, page.get_by_role("listbox")):
        edges = part.bounding_box()
        assert edges["x"] >= 0 and edges["x"] + edges["width"] <= 390
    field.press("ArrowDown")
    expect(page.get_by_role("listbox").get_by_role("option", selected=True)).to_contain_text("Mill Road")
    field.press("Enter")
    assert_goes_to(0, 0)

    search("{latitude:.7f}N {longitude:.7f}E".format(**vale.at(-900, 300)))
    assert_goes_to(-900, 300)
    search("mill")
    options.last.click()
    assert_goes_to(0, 0)
    search("10, 10")
    expect(page.get_by_role("alert")).to_contain_text("outside this place's data")
