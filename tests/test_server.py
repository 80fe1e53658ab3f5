"""`ire2f serve` on loopback, its page in a real browser, and the pictures."""

import asyncio
import json
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import httpx
import pytest
from allennlp.errors import UserError
from playwright.sync_api import expect, sync_playwright

from ire2f_allennlp import Edge, Sentence
from ire2f_allennlp.demo.batching import MAX_WAITING, Batcher, QueueFull
from ire2f_allennlp.extras import require
from tests.helpers import error_of, started
from tests.test_parser import word_salad

MARKUP = "<img/src=x/onerror=alert(1)>"


@pytest.fixture(scope="module")
def client():
    with started("ire2f", "serve", "--port", 0, "--precision", "fp32") as server:
        url = server.stderr.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            yield client


def test_concurrent_requests_each_get_their_own_answer(client):
    values = [{"words": words, "id": number} for number, words in enumerate(word_salad(40))]

    def heads(value):
        answer = client.post("/predict", json=value).json()
        assert answer.items() >= value.items()
        return [edge["head"] for edge in answer["edges"]]

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(heads, values)) == list(map(heads, values))
    answer = client.post("/predict", json={"text": "She reads. He sleeps."}).json()
    assert [s["upos"] for s in answer["sentences"]] == [["PRON", "VERB", "PUNCT"]] * 2
    assert (
        "sentence"
        in client.get("/openapi.json").json()["components"]["schemas"]["Input"]["properties"]
    )


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{", 422, "JSON decode error"),
        ("[]", 422, "dictionary"),
        ("{}", 422, 'expected an object with "words"'),
        ('{"words": "a b"}', 422, "words: Input should be a valid list"),
        ('{"words": ["a", ""]}', 422, "empty string"),
        ('{"words": ["a"], "upos": []}', 422, "1 words but 0 in upos"),
        ('{"text": "\\ud800"}', 422, "nicode"),
        (json.dumps({"words": ["a"] * 4001}), 422, "at most 4000 words"),
        (json.dumps({"text": "a " * 60_000}), 413, "at most 100000 bytes"),
    ],
    ids=range(9),
)
def test_bad_requests_get_their_cause(client, body, status, cause):
    for content in body.encode(), iter([body.encode()]):  # with a stated length, and without
        answer = client.post(
            "/predict", content=content, headers={"Content-Type": "application/json"}
        )
        assert answer.status_code == status and cause in answer.json()["detail"]


def test_another_sites_name_and_a_taken_port_are_refused(client):
    assert client.get("/", headers={"Host": "example.org"}).status_code == 400
    assert "cannot listen" in error_of("ire2f", "serve", "--port", client.base_url.port)


def test_waiting_requests_share_a_batch_up_to_a_limit():
    sizes, go = [], threading.Event()

    def double(numbers):
        go.wait()
        sizes.append(len(numbers))
        return [2 * number for number in numbers]

    async def crowd():
        batcher = Batcher(double, ThreadPoolExecutor(1))
        asyncio.get_running_loop().call_later(0.05, go.set)
        answers = map(batcher.answer, range(MAX_WAITING + 1))
        return await asyncio.gather(*answers, return_exceptions=True)

    *answers, refusal = asyncio.run(crowd())
    assert answers == list(range(0, 2 * MAX_WAITING, 2)) and sizes == [64] * 4
    assert isinstance(refusal, QueueFull)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(UserError, match=r"uvicorn is missing; .*\[serve\]"):
        require("uvicorn", "serve")


def test_a_sentence_draws_itself_with_its_markup_as_text():
    sentence = Sentence(
        [MARKUP, "&\x01"], [Edge(0, 1, "<b>", 0.5), Edge(1, 2, "x"), Edge(2, 2, "y")]
    )
    picture = ElementTree.fromstring(sentence._repr_svg_())
    assert list(picture.itertext()) == ["<b>", "50%", "x", "y", MARKUP, "&\ufffd"]
    assert ElementTree.fromstring(Sentence([])._repr_svg_()).get("width") == "0"


@pytest.mark.skipif(not shutil.which("chromium"), reason="no Chromium")
def test_the_page_steps_through_the_iterations_and_downloads(client):
    texts = (" ".join(words) for words in word_salad(40))
    draw = lambda text: client.post("/draw", json={"text": text}).json()["sentences"][0]  # noqa: E731
    changing = next(text for text in texts if draw(text)[1]["changed"])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests, problems = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.goto(str(client.base_url))
        expect(page.locator(".word").first).to_have_text("She")

        def parse(text):
            page.get_by_label("Text to parse").fill(text)
            page.get_by_role("button", name="Parse").click()

        parse(changing)
        expect(page.locator(".word").first).to_have_text(changing.split()[0])
        page.get_by_role("button", name="Iteration 1").click()
        expect(page.locator(".changed").first).to_be_visible()
        page.get_by_role("button", name="Base").click()
        expect(page.locator(".changed")).to_have_count(0)
        parse(MARKUP)
        expect(page.locator(".word").first).to_have_text("<")
        assert "".join(page.locator(".word").all_text_contents()) == MARKUP
        with page.expect_download() as download:
            page.get_by_role("link", name="parse.conllu").click()
        assert f"# text = {MARKUP}\n" in download.value.path().read_text()
        assert not problems and not page.locator("img").count()
        parse("a " * 6000)
        expect(page.get_by_role("alert")).to_contain_text("at most 10000 characters")
    assert all(str(client.base_url) in url for url in requests)
