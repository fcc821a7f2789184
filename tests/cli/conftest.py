"""The browser, for the tests of the viewer's page."""

import pytest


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
