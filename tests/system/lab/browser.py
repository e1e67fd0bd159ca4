"""A real headless Chromium inside a host's namespace, driven through Selenium."""

import contextlib
import os
import shutil
import tempfile

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from benchmark.namespaces import entered
from lab.waiting import PATIENCE, wait_until

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --no-proxy-server --window-size=900,700"
)
# It talks to the lab's addresses alone, so it never asks a name server.
NO_NAMES = "--host-resolver-rules=MAP *.com ~NOTFOUND, MAP *.org ~NOTFOUND"


class Browser(contextlib.ExitStack):
    """It accepts any certificate. The driver listens in the namespace, so each call enters that."""

    def __init__(self, host):
        super().__init__()
        self._namespace = host.namespace
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.accept_insecure_certs = True
        profile = self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in (*FLAGS.split(), NO_NAMES, *as_root, f"--user-data-dir={profile}"):
            options.add_argument(flag)
        with entered(self._namespace):
            service = Service(shutil.which("chromedriver"))
            self._driver = webdriver.Chrome(service=service, options=options)
            self._driver.set_page_load_timeout(PATIENCE)
        self.callback(self._quit)

    @contextlib.contextmanager
    def driver(self):
        with entered(self._namespace):
            yield self._driver

    def visit(self, url):
        with self.driver() as driver:
            driver.get(url)

    def url(self):
        with self.driver() as driver:
            return driver.current_url

    def text(self):
        with self.driver() as driver:
            return driver.find_element(By.TAG_NAME, "body").text

    def press(self, selector):
        """Clicks what leads to another page, and waits for that."""
        with self.driver() as driver:
            driver.execute_script("window.isOld = true")
            driver.find_element(By.CSS_SELECTOR, selector).click()
            wait_until(self._has_new_page, "the next page")

    def submit(self, **fields):
        with self.driver() as driver:
            for name, text in fields.items():
                field = driver.find_element(By.NAME, name)
                field.clear()
                field.send_keys(text)
        self.press("button")

    def _has_new_page(self):
        with contextlib.suppress(WebDriverException):
            script = "return !window.isOld && document.readyState == 'complete'"
            return self._driver.execute_script(script)
        return False

    def _quit(self):
        with self.driver() as driver:
            driver.quit()
