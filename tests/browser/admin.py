"""The admin, as a researcher uses it."""


def log_in(page, printed):
    """`printed` is what `flipwise serve` said when it started."""
    page.goto(printed["Admin"])
    page.get_by_label("Username").fill(printed["User"])
    page.get_by_label("Password").fill(printed["Password"])
    page.get_by_role("button", name="Log in").click()


def enter_as(user, page, live_server, client):
    client.force_login(user)
    cookies = client.cookies.items()
    page.context.add_cookies(
        [{"name": name, "value": one.value, "url": live_server.url} for name, one in cookies]
    )


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).last.click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
