"""Fixtures for all tests: an empty folder to work in, sample traces, and the browser."""

import pytest
import samples

# A failed assertion in these helpers then shows its values.
pytest.register_assert_rewrite("wireshark")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def session_pcap(tmp_path_factory):
    return samples.session(tmp_path_factory.mktemp("samples") / "session.pcap")


@pytest.fixture(scope="session")
def retries_pcap(tmp_path_factory):
    return samples.retries(tmp_path_factory.mktemp("samples") / "retries.pcap")


@pytest.fixture(scope="module")
def browser():
    from viewer import Page  # Here, so that other tests do not load Selenium

    page = Page()
    yield page
    page.browser.quit()


@pytest.fixture
def page(browser):
    yield browser
    assert browser.crashes() == []
