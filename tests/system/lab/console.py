"""The console's two kinds of client: a program that posts, and a person at a browser."""

import contextlib
import http.client
import json
import os
import signal
import ssl

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from benchmark.namespaces import entered
from lab.browser import Browser
from lab.waiting import PATIENCE, wait_until

PORT = 7480
URL = f"http://127.0.0.1:{PORT}/"
PASSWORD = "correct horse"


class Client:
    """It connects for each request. With a `certificate` it speaks TLS, and trusts only that."""

    def __init__(self, host, token=None, certificate=None):
        self.host, self.token, self.certificate = host, token, certificate

    def connect(self):
        if self.certificate:
            context = ssl.create_default_context(cafile=self.certificate)
            context.check_hostname = False
            made = http.client.HTTPSConnection("127.0.0.1", PORT, timeout=PATIENCE, context=context)
        else:
            made = http.client.HTTPConnection("127.0.0.1", PORT, timeout=PATIENCE)
        with entered(self.host.namespace):
            made.connect()
        return made

    def is_listened_to(self):
        try:
            self.connect().close()
        except OSError:
            return False
        return True

    def send(self, path, body=None, connection=None, **headers):
        """A GET without a body. The response has its `text` read."""
        usual = {"Content-Type": "application/json"}
        usual |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        usual |= {name.replace("_", "-"): value for name, value in headers.items()}
        used = connection or self.connect()
        text = body if isinstance(body, str | None) else json.dumps(body, indent=1)
        used.request("GET" if body is None else "POST", path, text, usual)
        response = used.getresponse()
        response.text = response.read().decode()
        if not connection:
            used.close()
        return response

    def call(self, method, params=None):
        response = self.send("/rpc", request(method, params))
        assert response.status == 200, response.text
        return json.loads(response.text)

    def status(self, **headers):
        return self.send("/rpc", request("status.get"), **headers).status

    def sign_in(self, user, password=PASSWORD):
        response = self.send("/sign-in", {"user": user, "password": password})
        self.token = json.loads(response.text).get("token")
        return response.status


def request(method, params=None):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}


@contextlib.contextmanager
def paused(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


class Operator(Browser):
    """On a small laptop."""

    def __init__(self, host):
        super().__init__(host)
        with self.driver() as driver:
            driver.set_window_size(1280, 720)

    def sign_in(self, user, password=PASSWORD):
        self.visit(URL)
        self.script("localStorage.clear()")
        self.visit("about:blank")
        self.visit(URL)
        self.type("[name=user]", user)
        self.type("[name=password]", password + "\n")

    def script(self, text, *arguments):
        with self.driver() as driver:
            return driver.execute_script(text, *arguments)

    def read(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.innerText)"
        return self.script(script, selector)

    def sees(self, text, selector="body"):
        def find():
            return next((each for each in self.read(selector) if text in each), None)

        return wait_until(find, f"{text!r} in {selector}")

    def _act(self, by, what, act):
        def attempt():
            with self.driver() as driver:
                try:
                    found = [each for each in driver.find_elements(by, what) if each.is_enabled()]
                    return found and not act(found[-1])
                except StaleElementReferenceException:
                    return False

        wait_until(attempt, what)

    def click(self, label):
        """The last that has it, since a dialog comes last."""
        path = f"(//a | //button)[contains(., '{label}')]"
        self._act(By.XPATH, path, lambda found: found.click())

    def type(self, selector, keys):
        self._act(By.CSS_SELECTOR, selector, lambda found: found.send_keys(keys))

    def choose(self, name, label):
        self._act(By.NAME, name, lambda found: Select(found).select_by_visible_text(label))

    def open(self, page, inputs=""):
        self.script("document.querySelector('.page').remove(); location.hash = ''")
        self.script("location.hash = arguments[0]", f"{page}?{inputs}")
        self.sees(page.title(), "h1")

    def replace(self, old, new):
        """In the editor, by typing over it."""
        select = """const area = document.querySelector("textarea");
            const at = area?.value.indexOf(arguments[0]) ?? -1;
            if (at >= 0) area.focus(), area.setSelectionRange(at, at + arguments[0].length);
            return at >= 0"""
        wait_until(lambda: self.script(select, old), f"{old!r} in the editor")
        with self.driver() as driver:
            driver.switch_to.active_element.send_keys(new)

    def script_errors(self):
        """Exceptions, and what the content security policy has stopped."""
        with self.driver() as driver:
            log = driver.get_log("browser")
        return [each["message"] for each in log if each["source"] != "network"]
