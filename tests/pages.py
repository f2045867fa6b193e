"""Posting an admin page's form as a browser would, without starting one."""

from html.parser import HTMLParser


def _as_sent(value):
    return value.replace("\n", "\r\n")


class _Fields(HTMLParser):
    def __init__(self, form_id):
        super().__init__()
        self.form_id, self.inside, self.open, self.values = form_id, False, None, {}

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name", "")
        if tag == "form":
            self.inside = self.form_id == (given.get("id") or ("data-kept" in given and "kept"))
        elif not self.inside or "__prefix__" in name:
            return
        elif tag == "input" and given.get("type") != "submit":
            if given.get("type") not in ("checkbox", "radio") or "checked" in given:
                default = "on" if given.get("type") == "checkbox" else ""
                self.values.setdefault(name, []).append(_as_sent(given.get("value", default)))
        elif tag in ("select", "textarea"):
            self.open, self.values[name] = (tag, name), []
        elif (
            tag == "option" and self.open and ("selected" in given or not self.values[self.open[1]])
        ):
            self.values[self.open[1]] = [given["value"]]

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.values[self.open[1]] = [_as_sent(data.removeprefix("\n"))]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None


def form_values(response, form_id):
    fields = _Fields(form_id)
    fields.feed(response.text)
    return fields.values
