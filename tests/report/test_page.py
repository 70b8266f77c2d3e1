"""The HTML report, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from browsing import chromium
from scratch import CLEAN, LEAKY, LEAKY_NOTEBOOK, LEAKY_PREPARE, LOAD, SCORE, TUNED

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def opened(browser, project):
    """Writes the project's page and opens it. It may ask for nothing else, and raise no error."""
    page, surprises = browser.new_page(), []
    page.on("request", lambda sent: sent.is_navigation_request() or surprises.append(sent.url))
    page.on("console", lambda message: surprises.append(message.text))
    page.on("pageerror", lambda error: surprises.append(error))

    def open_page():
        project.check("--output-format", "html", "-o", "report.html")
        page.goto((project.root / "report.html").as_uri())
        return page

    yield open_page
    page.close()
    assert surprises == []


def test_a_finding_has_its_code_picture_and_rewrite(project, opened):
    project.write("eda.ipynb", LEAKY_NOTEBOOK)
    project.write("lost.py", LOAD + "import lab\nX = lab.whiten(X)\n" + SCORE)
    project.write("broken.ipynb", "{")
    page = opened()
    expect(page.locator("#summary")).to_contain_text("1 finding")
    expect(page.locator(".cause mark")).to_have_text("StandardScaler().fit_transform(X)")
    expect(page.locator(".ll-flagged")).to_contain_text("LL101")
    expect(page.locator(".ll-flagged .ll-leaked")).to_be_visible()
    expect(page.locator(".diff ins").first).to_be_visible()
    expect(page.locator("#not-followed ~ ul")).to_contain_text("lab.whiten")
    expect(page.get_by_role("listitem").first).to_contain_text("broken.ipynb")


def test_findings_are_filtered_by_keyboard(project, opened):
    project.write("a/scaled.py", LEAKY)
    project.write("a/tuned.py", TUNED)
    project.write("b/prepare.py", LEAKY_PREPARE.replace("wines.csv", "ready.csv"))
    project.write("b/train.py", CLEAN.replace("wines.csv", "ready.csv"))
    page = opened()
    shown = page.locator(".finding:visible > summary b")
    expect(shown).to_have_text(["warning LL101", "warning LL301", "error LL102"])
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(shown).to_have_text(["error LL102"])
    page.keyboard.press("Space")
    page.get_by_label("LL301").press("Space")
    expect(shown).to_have_text(["warning LL301"])
    expect(page.locator("h3:visible")).to_have_text(["a/tuned.py"])
    expect(page.get_by_role("status")).to_have_text("Showing 1 of 3.")
    page.locator(".finding:visible > summary").press("Enter")
    expect(page.locator(".ll-picture:visible")).to_have_count(0)


def test_the_users_text_stays_text(project, opened):
    encode = f'X["typical"] = wines.groupby("{MARKUP}")["grade"].transform("mean")'
    code = f"{LOAD.replace('wines.csv', '<b>.csv')}{encode}  # </pre></script><hr>\n{SCORE}"
    project.write(f"{MARKUP}.py", code)
    project.write(f"{MARKUP}.ipynb", "{")
    page = opened()
    expect(page.locator("h3")).to_have_text(f"{MARKUP}.py")
    expect(page.locator(".cause")).to_contain_text(f"{encode}  # </pre></script><hr>")
    expect(page.locator(".ll-picture")).to_contain_text(MARKUP)
    expect(page.locator(".ll-picture")).to_contain_text("<b>.csv")
    expect(page.locator("img, hr, .ll-picture b")).to_have_count(0)


def test_the_page_follows_the_colour_scheme(project, opened):
    project.write("fine.py", CLEAN)
    page = opened()
    expect(page.locator("#summary")).to_contain_text("no findings")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 19, 25)")
