// Uses the page as a reader would, and leaves what it saw in the title of the document.
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const seen = { drawn_at_first: all("[data-draw=column]:not(:empty)").length };

  dispatchEvent(new Event("beforeprint"));
  for (let closed; (closed = document.querySelector("details:not([open])")); ) {
    closed.open = true;
    closed.dispatchEvent(new Event("toggle"));
  }
  for (const menu of all("select")) {
    menu.selectedIndex = menu.length - 1;
    menu.dispatchEvent(new Event("change"));
  }
  const titles = (figures) => [...new Set(figures.map((figure) => figure.firstChild.firstChild.textContent))];
  seen.charts = titles(all("figure:has(svg :is(rect, circle, path), pre, table)"));
  seen.empty_panels = all("[data-draw]:empty").length;
  seen.names = all(".column h3").map((name) => name.textContent);
  seen.injected = all("img, iframe, marquee").length;
  seen.overflow = document.documentElement.scrollWidth > innerWidth;

  for (const box of all("#search")) {
    box.value = "WEIGHT";
    box.dispatchEvent(new Event("input"));
  }
  seen.found = all(".column").filter((card) => card.offsetParent).map((card) => card.querySelector("h3").textContent);
  seen.requests = performance.getEntriesByType("resource").map((request) => request.name);
  document.title = encodeURIComponent(JSON.stringify(seen));
});
