"""What the tests put into a server, and how they look at it."""

from urllib.parse import urlencode

from playwright.sync_api import expect

TOKEN = "administrator"
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
NOISE = [f"09:15:{n % 60:02} INFO served /cart/{n} in {n % 9} ms" for n in range(1_000)]
LOG = "\n".join([*NOISE, f"09:16:00 ERROR rejected comment {MARKUP}", *NOISE])
RULE = "Never restart the primary."


class Site:
    """One test's session on a shared server, and the page that shows it."""

    def __init__(self, server, memory, page, session):
        self.server, self.memory, self.page, self.session = server, memory, page, session

    def add(self, *events):
        self.memory.append(self.session, *events)

    def observe(self, *events):
        self.add(*events)
        self.memory.flush(self.session)

    def visit(self, **address):
        """Returns once the page is live. `session=None` is the list of sessions."""
        given = {name: value for name, value in ({"session": self.session} | address).items() if value}
        self.page.goto(f"{self.server.url}/#{urlencode(given)}")
        expect(self.page.locator("#live")).to_have_text("Live")

    def row(self, words):
        return self.page.locator(".row:visible", has_text=words).first

    def search(self, words):
        self.page.locator("#grep").fill(words)
        self.page.keyboard.press("Enter")

    def expect_marked(self, line, text):
        mark = self.page.locator(f"#source-lines [data-line='{line}'] mark.focus")
        expect(mark).to_contain_text(text)
        expect(mark).to_be_in_viewport()


def user(text, **more):
    return {"role": "user", "content": text, **more}


def output(content, tool="shell", **more):
    return {"role": "tool", "tool": tool, "content": content, **more}


def call(number, tool, arguments, content):
    calls = [{"id": f"c{number}", "name": tool, "arguments": arguments}]
    return {"role": "assistant", "content": "", "tool_calls": calls}, output(content, tool, call_id=f"c{number}")


def alert(status, node, time):
    content = {"status": status, "labels": {"alertname": "NodeDown", "instance": node}}
    return output(content, "alertmanager", time=f"2026-03-02T{time}:00Z")
