"""Starts a headless Firefox from the environment that scripts/python-environment.yml describes."""

import os
import sys

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait


def start_browser(preferences=()):
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = f"{sys.prefix}/bin/FirefoxApp/firefox"
    # A proxy that does not exist keeps the browser from reaching anything but loopback.
    alone = {
        "network.proxy.type": 1,
        "network.proxy.socks": "127.0.0.1",
        "network.proxy.socks_port": 9,
    }
    alone |= {"network.proxy.socks5_remote_dns": True, "network.proxy.failover_direct": False}
    alone |= {"network.proxy.allow_bypass": False, "network.dns.disabled": True}
    for name, value in (alone | dict(preferences)).items():
        options.set_preference(name, value)
    environment = os.environ | {"LD_LIBRARY_PATH": f"{sys.prefix}/lib"}
    service = webdriver.FirefoxService(f"{sys.prefix}/bin/geckodriver", env=environment)
    browser = webdriver.Firefox(options, service)
    browser.set_window_size(1366, 850)
    return browser


def settle(browser):
    """Waits until the explorer's page has all of its answers."""
    WebDriverWait(browser, 120, 0.02).until(
        lambda _: browser.execute_script("return document.body.ariaBusy") == "false"
    )
