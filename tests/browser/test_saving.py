import json

from playwright.sync_api import expect
from pytest import approx

from tests.browser.acts import click, open_at, status, until_controls


def test_the_page_saves_loads_and_exports(page, vale, tmp_path):
    def download(label):
        with page.expect_download() as started:
            press(label)
        return started.value.path()

    def press(label):
        if not page.get_by_role("region", name="Save and load").is_visible():
            page.get_by_role("button", name="Save and load").click()
        page.get_by_role("button", name=label).click()

    def load(path):
        with page.expect_file_chooser() as chooser:
            press("A moment, recording or stamps")
        chooser.value.set_files(path)

    open_at(page, vale, 100, 0, mode="drive", traffic="off")
    car, saved = status(page), download("This moment")
    press("Start recording")
    click(page, "Walk", "walker")
    assert json.loads(download("Stop and save").read_text())["format"] == "earth-view recording"
    assert "<type>car</type>" in download("GPX").read_text()
    (tmp_path / "cut.json").write_text(saved.read_text()[:-9])
    load(tmp_path / "cut.json")
    expect(page.get_by_role("alert")).to_contain_text("this file is cut short")
    assert status(page)["kind"] == "walker"
    load(saved)
    page.wait_for_function("() => earthView.vehicleStatus().kind === 'car'")
    assert (status(page)["id"], status(page)["position"]) == (car["id"], approx(car["position"], abs=0.01))


def test_no_key_stays_held_through_a_load_or_a_replay(page, vale):
    open_at(page, vale, 100, 0, mode="drive", traffic="off")
    page.evaluate("earthView.saves.startRecording()")
    page.locator("canvas").focus()
    page.keyboard.down("w")
    until_controls(page, vale.url, throttle=1)
    page.evaluate("""async () => {
      window.saved = [await earthView.saves.snapshot(), await earthView.saves.stopRecording()];
    }""")
    page.keyboard.up("w")
    until_controls(page, vale.url, throttle=0)
    page.evaluate("earthView.saves.load(saved[0])")
    until_controls(page, vale.url, throttle=0)
    page.evaluate("""() => new Promise((resolve) => {
      earthView.on("tape", (tape) => tape || resolve());
      earthView.saves.load(saved[1]);
    })""")
    until_controls(page, vale.url, throttle=0)
