"""The admin, as a researcher uses it."""


def log_in(page, printed):
    """`printed` is what `flipwise serve` said when it started."""
    page.goto(printed["Admin"])
    page.get_by_label("Username").fill(printed["User"])
    page.get_by_label("Password").fill(printed["Password"])
    page.get_by_role("button", name="Log in").click()
