
// The charts in a column's panel.

const PARETO_LEVELS = 12;

const binsOf = ({ edges, counts }) => counts.map((rows, bin) => ({ low: edges[bin], high: edges[bin + 1], rows }));
const rowAxis = { label: "Rows", grid: true, ticks: 4, tickFormat: (rows) => (Number.isInteger(rows) ? tick(rows) : "") };

/** With a box plot beneath, on the same axis. */
function histogram(column) {
  const bins = binsOf(column.histogram);
  const beyond = column.count - d3.sum(column.histogram.counts);
  // A bar that holds one whole number is centred on it.
  const single = column.whole && bins[0].high - bins[0].low === 1;
  const shift = single ? 0.5 : 0;
  const [p1, , q1, median, q3, , p99] = column.percentiles;
  const title = (bin) => `${single ? short(bin.low) : `[${short(bin.low)}, ${short(bin.high)})`}: ${whole(bin.rows)} rows`;
  const caption = `Whiskers at 1% and 99%${beyond ? `; ${whole(beyond)} rows lie off the chart` : ""}`;
  return figure("Histogram and box plot", caption, (width) => {
    const x = { domain: [bins[0].low - shift, bins.at(-1).high - shift], label: clipped(column.name, 40), labelAnchor: "center", labelArrow: false };
    const close = x.domain[1] - x.domain[0] < 0.01 * Math.abs(x.domain[0]);
    const ticks = single && bins.length <= 12 ? bins.map((bin) => bin.low) : close ? 3 : 6;
    const shape = { x1: (bin) => bin.low - shift, x2: (bin) => bin.high - shift, y: "rows", fill: BLUE, insetRight: 1, title };
    return [
      plot(width, { height: 140, marginBottom: 5, x: { ...x, axis: null }, y: rowAxis, marks: [Plot.rectY(bins, shape)] }),
      plot(width, {
        height: 52,
        marginTop: 0,
        x: { ...x, ticks, tickFormat: close ? "~f" : tick },
        marks: [
          Plot.ruleY([0], { y: null, x1: p1, x2: p99, stroke: SOFT }),
          Plot.barX([0], { x1: q1, x2: q3, fill: "var(--card)", stroke: SOFT, insetTop: 2, insetBottom: 4 }),
          Plot.tickX([median], { stroke: ORANGE, strokeWidth: 3, insetTop: 2, insetBottom: 4 }),
        ],
      }),
    ];
  });
}

const timeline = (column) =>
  figure("Rows over time", null, (width) =>
    plot(width, {
      x: { type: "utc", label: `${clipped(column.name, 40)} (UTC)`, ticks: 5, labelAnchor: "center", labelOffset: 44 },
      y: rowAxis,
      marginBottom: 48,
      marks: [Plot.rectY(binsOf(column.times), { x1: "low", x2: "high", y: "rows", fill: BLUE, insetRight: 1 })],
    }),
  );

function pareto(column) {
  const top = column.top.slice(0, PARETO_LEVELS);
  const [shares, rest] = [top.map((level) => level[1] / column.count), column.distinct - top.length];
  const running = Array.from(d3.cumsum(shares));
  const caption = `The line is the running total${rest ? `; ${whole(rest)} more levels hold ${percent(1 - running.at(-1))}` : ""}`;
  return figure("Pareto chart", caption, (width) =>
    byRow(width, top.map((level) => level[0]), {
      x: { label: "Share of present values", tickFormat: d3.format("~%") },
      marginRight: 64,
      marks: [
        Plot.barX(shares, { y: position, x: Plot.identity, fill: BLUE, title: (share, row) => `${top[row][0]}: ${percent(share)}` }),
        Plot.line(running, { y: position, x: Plot.identity, stroke: ORANGE, marker: "dot" }),
        Plot.text(top, { y: position, text: (level) => whole(level[1]), frameAnchor: "right", textAnchor: "start", dx: 8, fill: SOFT }),
      ],
    }),
  );
}

const examples = (column) =>
  figure("Most frequent values", null, () => table(["Value", "Rows"], column.top.slice(0, 6)), "full");

function comparison(column, profile) {
  const all = column.groups.map((group, at) => [group.label, group.rows / profile.rows, column.against.groups[at] / profile.against.rows]);
  const groups = all.filter((group) => group[1] || group[2]);
  const mean = Number.isFinite(column.against.mean) ? `, mean ${short(column.against.mean)}` : "";
  const side = (at, fill, inset) => Plot.barX(groups, { y: position, x: (group) => group[at], fill, [inset]: 8, title: (group) => percent(group[at]) });
  return figure(`Against ${profile.against.name}`, `There: ${percent(1 - column.against.coverage)} missing${mean}`, (width) => [
    swatches(["these rows", profile.against.name], [BLUE, ORANGE]),
    byRow(width, groups.map((group) => group[0]), {
      x: { label: "Share of rows", tickFormat: d3.format("~%") },
      rowHeight: 19,
      marks: [side(1, BLUE, "insetBottom"), side(2, ORANGE, "insetTop")],
    }),
  ]);
}

/** Each group against all other rows, with Haldane's half added to every cell. */
function oddsRatios(column) {
  const groups = column.groups.filter((group) => group.labelled);
  const totals = [0, 1].map((side) => d3.sum(groups, (group) => group.classes[side]));
  const ratios = groups.map(({ classes: [no, yes] }) => {
    const cells = [yes, no, totals[1] - yes, totals[0] - no].map((rows) => rows + 0.5);
    const ratio = (cells[0] * cells[3]) / (cells[1] * cells[2]);
    const reach = Math.exp(1.96 * Math.sqrt(d3.sum(cells, (rows) => 1 / rows)));
    return { ratio, low: ratio / reach, high: ratio * reach };
  });
  return figure("Odds ratios", "Each group against all other rows, with 95% intervals", (width) =>
    byRow(width, groups.map((group) => group.label), {
      x: { type: "log", label: "Odds ratio", tickFormat: "~g", grid: false },
      marks: [
        Plot.ruleX([1], { stroke: SOFT, strokeDasharray: "4 3" }),
        Plot.ruleY(ratios, { y: position, x1: "low", x2: "high", stroke: BLUE }),
        Plot.dot(ratios, { y: position, x: "ratio", fill: BLUE }),
        Plot.text(ratios, { y: position, text: (one) => d3.format(".3~r")(one.ratio), frameAnchor: "right", textAnchor: "start", dx: 8, fill: SOFT }),
      ],
    }),
  );
}

function runChart(column, profile) {
  const points = column.run.map((value, at) => [(at * profile.rows) / column.run.length, value]).filter((point) => point[1] != null);
  const caption = profile.rows > column.run.length ? `A seeded sample of ${column.run.length} rows, in input order` : "In input order";
  return figure("Run chart", caption, (width) =>
    plot(width, {
      x: { label: "Row", tickFormat: tick, ticks: 5 },
      y: { label: clipped(column.name, 40), grid: true, ticks: 4, ...(column.times ? { type: "utc" } : { tickFormat: tick }) },
      marks: [
        column.percentiles && Plot.ruleY([column.percentiles[3]], { stroke: ORANGE }),
        Plot.line(points, { stroke: BLUE, strokeWidth: 1 }),
      ],
    }),
  );
}

const rankedFrom = (column, profile) =>
  column.ranked.length === column.count
    ? "Every value"
    : `${column.ranked.length} evenly spaced ranks of ${profile.sample_rows < profile.rows ? `a seeded sample of ${whole(profile.sample_rows)} rows` : "all rows"}`;

function stemAndLeaf(column, profile) {
  const [low, high] = [0.03, 0.97].map((share) => d3.quantileSorted(column.ranked, share));
  const unit = 10 ** Math.ceil(Math.log10((high - low) / 120));
  if (!(unit > 0) || !Number.isSafeInteger(Math.trunc(Math.max(-low, high) / unit))) return null;
  // Negative values count from -1 down, so that -0 is a stem of its own.
  const digits = (value) => Math.trunc(Math.abs(value) / unit + 1e-9);
  const stemOf = (value) => (value < 0 ? -1 - Math.trunc(digits(value) / 10) : Math.trunc(digits(value) / 10));
  const stems = d3.group(column.ranked, stemOf);
  const lines = d3.range(stemOf(low), stemOf(high) + 1).map((stem) => [
    stem < 0 ? `-${-1 - stem}` : `${stem}`,
    (stems.get(stem) ?? []).map((value) => digits(value) % 10).join(""),
  ]);
  const beyond = (name, values) => (values.length ? [[name, values.map(short).join(" ")]] : []);
  lines.unshift(...beyond("low", column.ranked.filter((value) => stemOf(value) < stemOf(low))));
  lines.push(...beyond("high", column.ranked.filter((value) => stemOf(value) > stemOf(high))));
  const pad = d3.max(lines, (line) => line[0].length);
  const text = lines.map(([stem, leaves]) => `${stem.padStart(pad)} | ${leaves}`).join("\n");
  return figure("Stem and leaf", `1 | 2 is ${short(12 * unit)}. ${rankedFrom(column, profile)}`, () => element("pre", {}, text));
}

function normality(column, profile) {
  const quantiles = column.ranked.map((value, rank) => [(rank + 0.5) / column.ranked.length, value]);
  return figure("Normal Q-Q plot", rankedFrom(column, profile), (width) => qq(width, quantiles, column.name));
}

function distribution(column) {
  if (column.top) return column.unique ? examples(column) : pareto(column);
  if (column.times) return timeline(column);
  return column.histogram ? histogram(column) : note("Values of this type are counted, but not drawn.");
}

function columnPanel(column, profile) {
  if (!column.count) return [note("No row has a value.")];
  const { target } = profile;
  const varies = column.distinct > 1;
  const only = column.top?.[0][0] ?? column.range?.[0];
  const grouped = !(column.unique && column.top);
  const aimed = grouped && column.groups?.filter((group) => group.labelled).length > 1;
  const more = Object.entries({
    "odds ratios": aimed && target?.classes?.length === 2 && oddsRatios(column),
    "run chart": varies && column.run && runChart(column, profile),
    "stem and leaf": column.distinct > 5 && column.ranked?.length > 1 && stemAndLeaf(column, profile),
  }).filter(([, draw]) => draw);
  return [
    column.distinct === 1 ? note(only == null ? "It has one value." : `Its only value is ${only}.`) : distribution(column),
    aimed && figure("Target by group", "Dashed: all rows. Larger dots hold more rows", (width) => targetByGroup(width, column.groups, target)),
    column.regression_target && column.ranked.length > 3 && normality(column, profile),
    grouped && column.against && profile.against.rows > 0 && comparison(column, profile),
    more.length > 0 && folded(`More: ${more.map(([name]) => name).join(", ")}`, more.map(([, draw]) => draw)),
  ];
}
