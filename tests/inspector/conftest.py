import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from obsmem import Memory
from tests.cluster import Deployment
from tests.inspector.site import TOKEN, Site
from tests.server.serving import program, serving

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium", "chromium-browser", "google-chrome")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic", *offline])


@pytest.fixture(scope="package")
def shared_page(browser):
    """A new tab for each test would take longer than most tests."""
    return browser.new_page()


@pytest.fixture
def page(shared_page):
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: "Content Security Policy" in message.text and faults.append(message.text),
        "dialog": lambda dialog: dialog.accept(),
    }
    for event, listener in listeners.items():
        shared_page.on(event, listener)
    shared_page.set_viewport_size({"width": 1280, "height": 720})
    shared_page.mouse.move(0, 0)
    yield shared_page
    shared_page.goto("about:blank")
    for event, listener in listeners.items():
        shared_page.remove_listener(event, listener)
    assert faults == []


@pytest.fixture(scope="package", params=["embedded", "kafka"])
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspector")
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:  # This runs before any test's own environment is made.
            for name in [name for name in os.environ if name.startswith(("OBSMEM_", "OPENAI_"))]:
                patch.delenv(name)
            settings = {"data_dir": str(folder)}
            if request.param == "kafka":
                deployment = stack.enter_context(Deployment(request.getfixturevalue("kafka"), folder))
                deployment.start_worker().ready()
                settings = deployment.settings
            started = stack.enter_context(serving(**settings, api_token=TOKEN, reflect_tokens=4_000))
        yield started


@pytest.fixture
def site(server, page, request):
    """The page holds the administrator's token."""
    page.goto(f"{server.url}/healthz")
    page.evaluate("token => sessionStorage.setItem('token', token)", TOKEN)
    with Memory(url=server.url, api_token=TOKEN) as memory:
        yield Site(server, memory, page, request.node.originalname)


@pytest.fixture
def serve():
    """Starts a server of the test's own, with these settings."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(serving(**settings))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The page is the same on both backends, so on Kafka CI runs only the view of what is open."""
    for item in items:
        is_on_kafka = item.path.parent.name == "inspector" and item.name.endswith("[kafka]")
        if is_on_kafka and item.path.stem != "test_open":
            item.add_marker(pytest.mark.slow)
