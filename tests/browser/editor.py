"""The flip study's screen, as a participant uses it."""

from playwright.sync_api import expect


class Editor:
    """Words are named by their number, or by their text if it occurs once."""

    def __init__(self, page):
        self.page = page
        self.position = page.locator("#position")
        self.prompt = page.locator(".prompt")
        self.fields = page.get_by_role("textbox")
        self.preview = page.locator("#preview .rewritten")
        self.saved = page.locator("#saved-list .rewritten")
        self.status = page.get_by_role("status")
        self.another_button = page.get_by_role("button", name="Save and try another possibility")
        self.next_button = page.get_by_role("button", name="Save and go to next sentence")

    def open(self, url):
        self.page.goto(url)
        expect(self.word(0)).to_be_visible()
        return self

    def word(self, word):
        if isinstance(word, int):
            return self.page.locator(f'[data-word="{word}"]')
        return self.page.locator(".words").get_by_text(word, exact=True)

    def centre(self, word):
        box = self.word(word).bounding_box()
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def tool(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def replace(self, word, text):
        self.word(word).click()
        self.page.keyboard.insert_text(text)

    def insert(self, side, word, text):
        """`side` is "before" or "after"."""
        self.word(word).click()
        self.tool(f"Insert {side}").click()
        self.page.keyboard.insert_text(text)

    def delete(self, word):
        self.word(word).click()
        self.tool("Delete").click()

    def drag(self, first, last):
        self.page.mouse.move(**self.centre(first))
        self.page.mouse.down()
        self.page.mouse.move(**self.centre(last), steps=3)
        self.page.mouse.up()

    def save_and_try_another(self):
        """Returns once the server has stored the rewrite."""
        items = self.page.locator("#saved-list li")
        count = items.count()
        self.another_button.click()
        expect(items).to_have_count(count + 1)
        self.wait_until_sent()

    def save_and_go_on(self):
        """Returns once the next sentence shows, or the page that follows the last."""
        position = self.position.inner_text()
        self.next_button.click()
        expect(self.page.get_by_text(position, exact=True)).to_have_count(0)
        self.wait_until_sent()
        expect(self.page.locator("#end:visible")).to_have_count(0)
        self.page.wait_for_load_state()

    def wait_until_sent(self):
        unsent = '#status:is([data-kind="sending"], [data-kind="waiting"])'
        expect(self.page.locator(unsent)).to_have_count(0)

    def withdraw(self, number):
        """Rewrites are numbered from 1, as on screen."""
        items = self.page.locator("#saved-list li")
        count = items.count()
        self.tool(f"Withdraw rewrite {number}").click()
        expect(items).to_have_count(count - 1)
        self.wait_until_sent()

    def follow_tutorial(self):
        """The built-in one for single texts."""
        self.replace("glad", "sorry")
        self.save_and_try_another()
        self.drag("stayed", "until")
        self.page.keyboard.insert_text("left before")
        self.save_and_try_another()
        self.insert("after", "was", "not")
        self.save_and_try_another()
        self.save_and_go_on()
