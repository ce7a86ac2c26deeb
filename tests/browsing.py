from contextlib import contextmanager

WIDEST = "[...document.querySelectorAll('main *')].find(e => e.getBoundingClientRect().right > innerWidth)?.outerHTML"
HOSTILE = '</title></script></textarea><img src=x onerror=alert(1)>{{7*7}}"&'


@contextmanager
def visit(browser, address, width=1280, errors=0):
    """Yield a page that must ask no other place, be no wider than its window, and log just so many errors."""
    with browser.new_context(viewport={"width": width, "height": 800}) as context:
        context.set_default_timeout(120_000)
        page, requests, problems = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.goto(address)
        yield page
        assert [each for each in requests if not each.startswith(address.partition("?")[0])] == []
        assert len(problems) == errors, problems
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.evaluate(WIDEST)
