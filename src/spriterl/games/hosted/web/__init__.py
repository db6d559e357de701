"""Games in a page, played in a headless Chromium. `page/` has the code that runs in the browser."""
