import base64
import http.client
import io
import json
import shlex
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from conftest import command, images_of, weather
from PIL import Image
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

import causalgan

sys.path.append(str(Path(__file__).parents[2] / "bench"))
from browser import settle, start_browser

DROP = """
const bytes = Uint8Array.from(atob(arguments[0]), (c) => c.charCodeAt(0));
const dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([bytes], "mine.png"));
document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
"""
DRAG = """
const [slider, finish] = arguments;
performance.clearResourceTimings();
for (let i = 0; i < 40; ++i) {
  slider.stepUp();
  slider.dispatchEvent(new Event("input"));
}
finish(slider.value);
"""


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    with start_browser(saving) as started:
        yield started


@pytest.fixture(scope="module")
def explorer(run):
    started = run.explore(browser=False)
    yield started
    started.close()


class Page:
    def __init__(self, browser, address, downloads):
        self.browser, self.downloads = browser, downloads
        self.open(address)

    def open(self, address):
        self.browser.get("about:blank")
        self.browser.get(address)
        settle(self.browser)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def text(self, selector):
        return "\n".join(found.get_attribute("textContent") for found in self.all(selector))

    def press(self, selector):
        """Uses the keyboard."""
        self.all(selector)[0].send_keys(Keys.ENTER)
        settle(self.browser)

    def choose(self, kind, node, value):
        self.press(f'.card[title="{node}"]')
        self.all(f'[aria-label="{kind} {node}={value}"]')[0].click()
        settle(self.browser)

    def pixels(self, selector):
        sources = (found.get_attribute("src").split(",")[1] for found in self.all(selector))
        return np.stack([Image.open(io.BytesIO(base64.b64decode(text))) for text in sources])

    def save(self, selector, name):
        file = self.downloads / name
        file.unlink(missing_ok=True)
        self.press(selector)
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: file.exists() and file.stat().st_size)
        return file

    def distributions(self):
        table = pd.read_csv(self.save("#answer p button", "distributions.csv"))
        return table.set_index(["of", "world"])


@pytest.fixture
def page(browser, explorer, downloads):
    return Page(browser, explorer.address, downloads)


def assert_equals_query(row, answer):
    assert list(row) == pytest.approx([answer.value, *answer.interval], rel=1e-12)


def test_do_and_given_show_the_numbers_of_query_and_the_pixels_of_sample(page, run):
    for kind in ("given", "do"):
        page.choose(kind, "rain", 1)
        choice = {kind: {"rain": True}}
        table = page.distributions()
        assert_equals_query(table.loc["P(wet grass=1)", "before"], run.query("wet grass"))
        assert_equals_query(table.loc["mean(depth)", "after"], run.query("depth", **choice))
        summer = run.query({"season": "summer"}, **choice)
        assert_equals_query(table.loc["P(season=summer)", "after"], summer)
        assert f"{run.query('wet grass', **choice).value:.2f}" in page.text('[title="wet grass"]')
        assert np.array_equal(
            page.pixels("#grids img"), run.sample(16, images=True, **choice).images
        )
        assert len(page.all(".cut")) == (kind == "do")
    page.all("#compare")[0].click()
    settle(page.browser)
    both = [run.sample(16, images=True, **{kind: "rain=1"}).images for kind in ("do", "given")]
    assert np.array_equal(page.pixels("#grids img"), np.concatenate(both))
    saved = np.asarray(Image.open(page.save("#grids p button", "samples.png")))
    assert np.array_equal(saved[16:32, :16, :3], both[0][4])


def test_a_view_is_repeated_by_its_address_its_command_and_its_call(page, run):
    page.choose("do", "wet grass", 0)
    page.choose("given", "season", "winter")
    page.press('.card[title="rain"]')
    page.press("#others")
    shown = page.text("#answer"), page.pixels("#grids img")
    page.open(page.browser.current_url)
    assert page.text("#answer") == shown[0]
    assert np.array_equal(page.pixels("#grids img"), shown[1])
    typed, call = page.text("#answer pre").splitlines()
    value = page.distributions().loc["P(rain=1)", "after"]["value"]
    assert command(*shlex.split(typed)[1:], "--json")["probability"] == pytest.approx(value)
    assert eval(call).value == pytest.approx(value)
    assert np.array_equal(eval(page.text("#grids pre").splitlines()[1]).images, shown[1])
    pairs = eval(page.text("#pair pre").splitlines()[1])
    assert np.array_equal(page.pixels(".pair img")[1], pairs.images[0])


def test_a_dragged_slider_asks_only_about_its_first_and_last_place(page, run):
    page.press('.card[title="depth"]')
    (slider,) = page.all('[aria-label="given depth"]')
    slider.send_keys(Keys.HOME)
    settle(page.browser)
    value = page.browser.execute_async_script(DRAG, slider)
    settle(page.browser)
    asked = page.browser.execute_script("return performance.getEntriesByType('resource')")
    assert sum("/sample?" in entry["name"] for entry in asked) == 2
    answer = run.query("rain", given=f"depth={value}")
    assert_equals_query(page.distributions().loc["P(rain=1)", "after"], answer)


def test_a_dropped_picture_is_edited_and_a_bad_one_is_refused(page, run):
    pixels = images_of(weather()[:1].assign(rain=False))
    Image.fromarray(pixels[0]).save("mine.png")
    page.choose("do", "rain", 1)
    page.browser.execute_script(DROP, base64.b64encode(Path("mine.png").read_bytes()).decode())
    settle(page.browser)
    with pytest.warns(causalgan.CausalGanWarning, match="predicted") as warnings:
        edited = run.counterfactual({"rain": True}, data="mine.png").images
    assert np.array_equal(page.pixels(".pair img")[:2], [pixels[0], edited[0]])
    assert str(warnings[-1].message) in page.text("#messages")
    page.browser.execute_script(DROP, base64.b64encode(b"no picture").decode())
    settle(page.browser)
    assert not page.all(".pair img") and "picture.png" in page.text("#messages")


def test_names_stay_text_and_a_run_of_labels_needs_no_pictures(browser, downloads):
    name, level = "<img src=x onerror=document.title=1>", "=<b>1</b>"
    labels = pd.DataFrame({name: [level, "b", "c"] * 20, "y": [0, 1] * 30})
    explorer = causalgan.pretrain([(name, "y")], labels, replicates=20).explore(browser=False)
    page = Page(browser, explorer.address, downloads)
    page.choose("do", name, level)
    assert name in page.text(".card b") and f"do {level}" in page.text(".card strong")
    assert not page.all("img, strong b") and "causalgan" in browser.title
    assert not page.all("#pictures")[0].is_displayed()
    assert ("P(y=1)", "after") in page.distributions().index
    explorer.close()


def test_a_private_run_that_is_still_training_shows_its_statement_and_progress(browser, downloads):
    labels = weather()[["rain", "wet grass"]]
    options = {"steps": 40, "width": 4, "image_size": 16, "dp_epsilon": 3, "minutes": 1e-8}
    run = causalgan.train([("rain", "wet grass")], labels, images_of(labels), **options)
    explorer = run.explore(browser=False)
    page = Page(browser, explorer.address, downloads)
    assert page.text("#statement") == run.describe()["privacy"]["statement"]
    assert "not finished" in page.text("#training")
    for path, body in (("counterfactual?do=rain=1&held-out=true", b""), ("counterfactual", b"x")):
        assert "no real picture" in request(explorer, "POST", "/{token}/" + path, body)[1]
    explorer.close()


def request(explorer, method, path, body=None, **headers):
    address = urlsplit(explorer.address)
    connection = http.client.HTTPConnection(address.netloc, timeout=60)
    connection.request(method, path.format(token=address.query.split("=")[1]), body, headers)
    response = connection.getresponse()
    return response.status, response.read().decode(), response.headers


def test_it_demands_the_token_and_its_own_host_and_origin(explorer):
    status, _, headers = request(explorer, "GET", "/?token={token}")
    assert status == 200 and "default-src 'none'" in headers["Content-Security-Policy"]
    for path in ("/", "/?token=", "/?token={token}0", "/main.js", f"/{'0' * 32}/main.js"):
        assert request(explorer, "GET", path)[0] == 403
    ask = (explorer, "POST", "/{token}/describe")
    assert request(*ask, Host="localhost:9000", Origin="http://localhost:9000")[0] == 200
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80"):
        assert request(*ask, Host=host)[0] == 403
    for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
        assert request(*ask, Origin=origin)[0] == 403
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", urlsplit(explorer.address).port))


def test_no_request_names_a_path_trains_or_writes(explorer, run, tmp_path):
    files = sorted(run.path.rglob("*"))
    for path in (
        f"sample?out={tmp_path}/a.csv",
        f"query?target=rain&run={tmp_path}",
        f"query?target=rain&rows={run.path}/run.json",
        f"counterfactual?do=rain=1&data={tmp_path}",
        "sample?count=1000000000",
        "train",
        "export",
    ):
        assert request(explorer, "POST", "/{token}/" + path)[0] == 400
    assert request(explorer, "GET", "/{token}/../run.json")[0] == 404
    assert not list(tmp_path.iterdir()) and sorted(run.path.rglob("*")) == files
    refusal = json.loads(request(explorer, "POST", "/{token}/query?target=rian")[1])["error"]
    assert 'Did you mean "rain"' in refusal


def test_requests_past_the_limits_are_refused_before_they_are_read(explorer):
    path = "/{token}/counterfactual?do=rain=1"
    assert request(explorer, "POST", path, **{"Content-Length": str(10**10)})[0] == 413
    assert request(explorer, "POST", path + "x" * 10_000)[0] == 414
    assert request(explorer, "POST", "/{token}/describe")[0] == 200


def test_a_taken_port_and_a_folder_without_a_run_are_refused(explorer, run):
    with pytest.raises(causalgan.InputError, match="is taken"):
        run.explore(urlsplit(explorer.address).port, browser=False)
    with pytest.raises(causalgan.InputError, match="nowhere"):
        causalgan.Run("nowhere").explore(browser=False)
