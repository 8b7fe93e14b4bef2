// Building blocks of the charts. Text from the data enters the page only as text nodes.

const BLUE = "var(--blue)";
const ORANGE = "var(--orange)";
const SOFT = "var(--soft)";
// Okabe and Ito's colours, less the black.
const PALETTE = ["#3b93cf", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#9ad0f3", "#c9bd1c", "#8a8a8a"];
const ROW_HEIGHT = 17;

const whole = d3.format(",");
const percent = (share) => d3.format(share > 0 && share < 0.1 ? ".1%" : ".0%")(share);

function short(x) {
  if (!Number.isFinite(x)) return "–";
  const size = Math.abs(x);
  return d3.format(size >= 1e15 || (size > 0 && size < 1e-4) ? ".3~e" : size >= 1e4 ? ",.0f" : ".4~r")(x);
}

/** For axes, where there is little room. */
const tick = (x) => (Math.abs(x) >= 1e4 && Math.abs(x) < 1e15 ? d3.format(".4~s")(x) : short(x));

/** Wide letters, such as Chinese ones, count twice. */
const breadth = (text) => d3.sum(text, (letter) => (letter.codePointAt(0) >= 0x2e80 ? 2 : 1));

function clipped(text, most = 24) {
  const letters = [...String(text)].slice(0, most + 1);
  if (breadth(letters) <= most) return String(text);
  while (breadth(letters) >= most) letters.pop();
  return `${letters.join("")}…`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child != null));
  return made;
}

const note = (text) => element("p", { className: "note" }, text);

/** A function that draws a figure into a grid, once it knows the width of its cell. */
const figure = (title, caption, draw, className = "") => (grid) => {
  const heading = element("figcaption", {}, title, caption ? element("small", {}, caption) : null);
  const made = grid.appendChild(element("figure", { className }, heading));
  made.append(...[draw(Math.max(made.clientWidth, 240))].flat().filter(Boolean));
};

function fill(grid, parts) {
  for (const part of parts.flat().filter(Boolean)) {
    if (part instanceof Node) grid.append(part);
    else part(grid);
  }
}

/** Figures that are drawn when the reader unfolds them. */
function folded(summary, parts) {
  const grid = element("div", { className: "charts" });
  const details = element("details", {}, element("summary", {}, summary), grid);
  details.addEventListener("toggle", () => fill(grid, parts), { once: true });
  return details;
}

const plot = (width, options) =>
  Plot.plot({ width, height: 190, marginLeft: 46, marginBottom: 36, style: { fontSize: "11px" }, ...options });

/** A chart with a row for each label. Its marks give a row's position as `y`, so that equal labels stay apart. */
function byRow(width, labels, { x, rowHeight = ROW_HEIGHT, ...options }) {
  const names = labels.map((label) => clipped(label === "" ? "(empty)" : label, Math.floor(width / 17)));
  return plot(width, {
    height: labels.length * rowHeight + 46,
    marginTop: 6,
    marginLeft: 14 + 6.6 * (d3.max(names, breadth) ?? 0),
    marginRight: 46,
    x: { grid: true, ticks: 4, tickFormat: tick, labelAnchor: "center", labelArrow: false, labelOffset: 32, ...x },
    y: { type: "band", domain: d3.range(labels.length), tickFormat: (row) => names[row], tickSize: 0, label: null },
    ...options,
  });
}

const position = (_, row) => row;

/** `rows` holds pairs of label and value. */
function bars(width, rows, label, { format = short, colour = () => BLUE, x = {} } = {}) {
  const ends = d3.extent([0, ...rows.map((row) => row[1])]);
  return byRow(width, rows.map((row) => row[0]), {
    x: { label, domain: ends[0] < ends[1] ? ends : [0, 1], ...x },
    marks: [
      Plot.barX(rows, { y: position, x: (row) => row[1], fill: colour, title: (row) => `${row[0]}: ${format(row[1])}` }),
      Plot.text(rows, { y: position, x: (row) => Math.max(row[1], 0), text: (row) => format(row[1]), dx: 4, textAnchor: "start", fill: SOFT }),
      Plot.ruleX([0], { stroke: SOFT }),
    ],
  });
}

const swatches = (names, colours = PALETTE) =>
  Plot.legend({ color: { type: "categorical", domain: d3.range(names.length), range: colours }, tickFormat: (index) => clipped(names[index]) });

/** Cells are text, numbers or nodes. */
function table(headings, rows) {
  const numeric = headings.map((_, at) => rows.every((row) => row[at] == null || typeof row[at] === "number"));
  const shown = (value) => (typeof value !== "number" ? value : Number.isSafeInteger(value) ? whole(value) : short(value));
  const line = (tag, cells) =>
    element("tr", {}, ...cells.map((value, at) => element(tag, { className: numeric[at] ? "number" : "" }, shown(value))));
  const body = element("tbody", {}, ...rows.map((row) => line("td", row)));
  return element("div", { className: "scroll" }, element("table", {}, element("thead", {}, line("th", headings)), body));
}

/** Tukey's approximation, which is within a pixel here. */
const normalQuantile = (share) => 4.91 * (share ** 0.14 - (1 - share) ** 0.14);

/** `quantiles` holds pairs of share and value. The line joins the quartiles. */
function qq(width, quantiles, label) {
  const points = quantiles.filter(([share]) => share > 0 && share < 1).map(([share, value]) => [normalQuantile(share), value]);
  const [low, high] = [-0.674, 0.674].map((z) => d3.least(points, (point) => Math.abs(point[0] - z)));
  const line = d3.extent(points, (point) => point[0]).map((z) => [z, low[1] + ((z - low[0]) * (high[1] - low[1])) / (high[0] - low[0])]);
  return plot(width, {
    x: { label: "Normal quantile" },
    y: { label: clipped(label, 40), grid: true, tickFormat: tick },
    marks: [Plot.line(line, { stroke: SOFT, strokeDasharray: "4 3" }), Plot.dot(points, { fill: BLUE, r: 2.2 })],
  });
}

/** The target in each of a column's groups: its mean, the rate of its positive class, or the mix of its classes. */
function targetByGroup(width, allGroups, target) {
  const groups = allGroups.filter((group) => group.labelled);
  const labels = groups.map((group) => group.label);
  const classes = target.classes ?? [];
  if (classes.length > 2) {
    const names = classes.length > PALETTE.length ? [...classes.slice(0, PALETTE.length - 1), "(other)"] : classes;
    const cells = groups.flatMap((group, row) => group.classes.map((rows, index) => ({ row, index, share: rows / group.labelled })));
    const colour = (cell) => PALETTE[Math.min(cell.index, PALETTE.length - 1)];
    const title = (cell) => `${classes[cell.index]}: ${percent(cell.share)}`;
    const marks = [Plot.barX(cells, { y: "row", x: "share", fill: colour, title })];
    return [swatches(names), byRow(width, labels, { x: { label: "Share of rows", tickFormat: percent }, marks })];
  }
  const [format, axis] = classes.length ? [percent, d3.format("~%")] : [tick, tick];
  const value = (group) => (classes.length ? group.classes[1] / group.labelled : group.mean);
  const overall = d3.sum(groups, (group) => value(group) * group.labelled) / d3.sum(groups, (group) => group.labelled);
  const name = clipped(target.column);
  const title = (group) => `${group.label}: ${format(value(group))} in ${whole(group.labelled)} rows`;
  return byRow(width, labels, {
    x: { label: classes.length ? `Rate of ${name} = ${clipped(classes[1])}` : `Mean ${name}`, tickFormat: axis, inset: 8 },
    r: { range: [0, 6] },
    marks: [
      Plot.ruleX([overall], { stroke: SOFT, strokeDasharray: "4 3" }),
      Plot.ruleY(groups, { y: position, x1: overall, x2: value, stroke: ORANGE }),
      Plot.dot(groups, { y: position, x: value, r: "labelled", fill: ORANGE, stroke: ORANGE, title }),
      Plot.text(groups, { y: position, text: (group) => format(value(group)), frameAnchor: "right", textAnchor: "start", dx: 10, fill: SOFT }),
    ],
  });
}
