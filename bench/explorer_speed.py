"""Times a click in the explorer, until the page has all distributions and pictures.

explorer_speed.py RUN    RUN has only binary nodes, as the demo's has

Each click asks a question that the page has not asked before. Needs what browser.py needs.
"""

import statistics
import sys

from browser import settle, start_browser

import causalgan

CLICK = """
const [label, finish] = arguments;
const start = performance.now();
new MutationObserver((_, watcher) => {
  if (document.body.ariaBusy === "true") return;
  watcher.disconnect();
  requestAnimationFrame(() => finish(performance.now() - start));
}).observe(document.body, { attributes: true });
document.querySelector(`[aria-label="${label}"]`).click();
"""

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run = causalgan.load(sys.argv[1])
    address = run.explore(browser=False).address
    times = {"given": [], "do": []}
    with start_browser() as browser:
        for name in (node["name"] for node in run.describe()["nodes"]):
            browser.get(f"{address}#node={name}")
            settle(browser)
            for kind, own in times.items():
                own += [browser.execute_async_script(CLICK, f"{kind} {name}={v}") for v in (0, 1)]
    for kind, own in times.items():
        print(f"{kind}: median {statistics.median(own):.0f} ms, longest {max(own):.0f} ms")
