
// Draws each panel as it nears the screen, and runs the search box and the theme switch.

const [run, profiles] = JSON.parse(document.getElementById("data").textContent);

const PANELS = {
  graph: () => [graph(run)],
  step: ({ index }) => stepPanel(run.steps[index]),
  relations: ({ profile }) => relationsPanel(profiles[profile]),
  column: ({ profile, index }) => columnPanel(profiles[profile].columns[index], profiles[profile]),
};

const waiting = new Set(document.querySelectorAll("[data-draw]"));
const observer = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target.querySelector("[data-draw]"))),
  { rootMargin: "600px" },
);

function draw(panel) {
  if (!waiting.delete(panel)) return;
  observer.unobserve(panel.parentElement);
  try {
    fill(panel, PANELS[panel.dataset.draw](panel.dataset));
  } catch (error) {
    // One chart's failure must not leave the panels after it empty.
    reportError(error);
    panel.append(note("A chart could not be drawn."));
  }
}

// A panel's parent is watched, since the browser does not lay out the inside of a card that is off the screen.
waiting.forEach((panel) => observer.observe(panel.parentElement));
addEventListener("beforeprint", () => waiting.forEach(draw));

// Panels above a link's target would push it away when they are drawn, so the large ones are drawn first.
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  const goal = link && document.getElementById(link.hash.slice(1));
  if (!goal) return;
  if (!goal.offsetParent) filter((search.value = ""));
  [...waiting].filter((panel) => panel.dataset.draw !== "column" && panel.offsetParent).forEach(draw);
});

const search = document.getElementById("search");

function filter(text) {
  const wanted = text.trim().toLowerCase();
  const [cards, entries] = [".column", "nav .entry"].map((selector) => [...document.querySelectorAll(selector)]);
  cards.forEach((card, at) => {
    card.hidden = entries[at].hidden = !card.querySelector("h3").textContent.toLowerCase().includes(wanted);
  });
  document.body.classList.toggle("searching", wanted !== "");
  const found = cards.filter((card) => !card.hidden).length;
  document.getElementById("matches").textContent = wanted && `${whole(found)} of ${whole(cards.length)} columns`;
  scrollTo(0, 0);
}

search?.addEventListener("input", () => filter(search.value));

document.getElementById("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});
