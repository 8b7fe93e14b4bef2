
// The charts of several columns at once.

const RANKED_COLUMNS = 15;
const PARALLEL_AXES = 7;
const PARALLEL_LINES = 200;

const sampleOf = (rows, profile) => (rows < profile.rows ? `A seeded sample of ${whole(rows)} rows` : `All ${whole(rows)} rows`);

function ranking(title, caption, profile, score, label) {
  const scored = profile.columns.filter((column) => Number.isFinite(score(column)));
  const rows = d3.sort(scored, (column) => -score(column)).slice(0, RANKED_COLUMNS).map((column) => [column.name, score(column)]);
  return rows.length > 0 && figure(title, caption, (width) => bars(width, rows, label, { format: d3.format(".2f") }));
}

function heatMap(measures, profile) {
  const { measured } = profile.related;
  const cells = measures.flatMap((one, y) => one.correlations.slice(0, y).map((r, x) => ({ x, y, r }))).filter((cell) => cell.r != null);
  const names = measures.map((one) => clipped(one.name, 16));
  const part = measured > measures.length ? `; the ${measures.length} most related of ${whole(measured)} columns` : "";
  const draw = (width) => {
    const margin = 14 + 6.6 * d3.max(names, breadth);
    const side = Math.min(44, (Math.min(width, 820) - margin - 10) / (names.length - 1));
    const axis = (domain) => ({ type: "band", domain, tickFormat: (at) => names[at], tickSize: 0, label: null, padding: 0.04 });
    const shade = d3.scaleLinear([-1, 0, 1], ["#d55e00", "#f1f1f1", "#0072b2"]).interpolate(d3.interpolateLab);
    return [
      Plot.legend({ color: { type: "linear", domain: [-1, 1], interpolate: (t) => shade(2 * t - 1) }, label: "Pearson's r", width: 200, ticks: 3 }),
      plot(margin + 10 + side * (names.length - 1), {
        height: 0.8 * margin + 12 + Math.min(side, 26) * (names.length - 1),
        marginTop: 2,
        marginRight: 10,
        marginLeft: margin,
        marginBottom: 0.8 * margin + 10,
        x: { ...axis(d3.range(names.length - 1)), tickRotate: -45 },
        y: axis(d3.range(1, names.length)),
        marks: [
          Plot.cell(cells, { x: "x", y: "y", fill: (cell) => shade(cell.r), title: (cell) => `${measures[cell.y].name}, ${measures[cell.x].name}: ${cell.r}` }),
          side >= 32 && Plot.text(cells, { x: "x", y: "y", text: (cell) => d3.format(".2f")(cell.r), fill: (cell) => (Math.abs(cell.r) > 0.7 ? "#fff" : "#222"), fontSize: 10, pointerEvents: "none" }),
        ].filter(Boolean),
      }),
    ];
  };
  return figure("Correlations", sampleOf(profile.sample_rows, profile) + part, draw, measures.length > 20 ? "full" : "");
}

/** Colours the sampled rows by the target. */
function painter({ target, related }) {
  if (!target) return { colour: () => BLUE, legend: () => null };
  const known = (colour) => (row) => (related.target[row] == null ? "#999" : colour(related.target[row]));
  if (target.classes) {
    const names = target.classes.map((name) => `${clipped(target.column, 10)} = ${name}`);
    if (names.length > PALETTE.length) names.splice(PALETTE.length - 1, Infinity, "(other)");
    return { colour: known((index) => PALETTE[Math.min(index, PALETTE.length - 1)]), legend: () => swatches(names) };
  }
  const domain = [0.02, 0.98].map((share) => d3.quantile(related.target, share) ?? 0);
  // Viridis without its ends, which vanish on a dark or a light page.
  const interpolate = (t) => d3.interpolateViridis(0.15 + 0.75 * t);
  return {
    colour: known(d3.scaleSequential(domain, interpolate).clamp(true)),
    legend: () => domain[0] < domain[1] && Plot.legend({ color: { type: "linear", domain, interpolate }, label: clipped(target.column), width: 200, ticks: 3, tickFormat: tick }),
  };
}

function points(width, x, y, paint) {
  const rows = d3.range(x.values.length).filter((row) => x.values[row] != null && y.values[row] != null);
  const axis = ({ name }) => ({ label: clipped(name, 44), grid: true, ticks: 5, tickFormat: tick, inset: 6 });
  const dots = Plot.dot(rows, { x: (row) => x.values[row], y: (row) => y.values[row], fill: paint.colour, r: 2.4, fillOpacity: 0.7 });
  return [paint.legend(), plot(width, { height: 270, x: axis(x), y: axis(y), marks: [dots] })];
}

/** A chart that is drawn again from the reader's choices. Each menu is a label, its options, and the first choice. */
function withMenus(menus, draw) {
  const chart = element("div", {});
  const update = () => chart.replaceChildren(...draw(...selects.map((select, at) => menus[at][1][select.selectedIndex])).filter(Boolean));
  const selects = menus.map(([, options, chosen]) =>
    element("select", { onchange: update }, ...options.map((one) => element("option", { selected: one === chosen }, clipped(one.name, 40)))),
  );
  update();
  return [element("div", {}, ...selects.map((select, at) => element("label", {}, `${menus[at][0]} `, select))), chart];
}

/** The mean of a measure at each level of one factor, with a line for each level of another. */
function multiVari(width, measure, across, within) {
  const rows = d3.range(measure.values.length).filter((row) => [measure.values, across.codes, within.codes].every((values) => values[row] != null));
  const cells = d3.flatRollup(rows, (some) => d3.mean(some, (row) => measure.values[row]), (row) => across.codes[row], (row) => within.codes[row]);
  const lines = within.levels.length;
  const place = (outer, inner) => outer + (0.5 * (inner + 0.5)) / lines - 0.25;
  const means = { x: (cell) => place(cell[0], cell[1]), y: (cell) => cell[2] };
  const label = (at) => clipped(across.levels[at], Math.floor(width / 7.5 / across.levels.length));
  return [
    lines > 1 && swatches(within.levels),
    plot(width, {
      height: 270,
      x: { label: clipped(across.name, 40), domain: [-0.5, across.levels.length - 0.5], ticks: d3.range(across.levels.length), tickFormat: label, labelAnchor: "center", labelArrow: false },
      y: { label: clipped(measure.name, 40), grid: true, ticks: 5, tickFormat: tick },
      marks: [
        Plot.dot(rows, { x: (row) => place(across.codes[row], within.codes[row]), y: (row) => measure.values[row], fill: (row) => PALETTE[within.codes[row]], r: 1.8, fillOpacity: 0.3 }),
        Plot.line(d3.sort(cells, (cell) => cell[0]), { ...means, z: (cell) => cell[1], stroke: (cell) => PALETTE[cell[1]], strokeWidth: 2 }),
        Plot.dot(cells, { ...means, fill: (cell) => PALETTE[cell[1]], stroke: "var(--card)", r: 5 }),
      ],
    }),
  ];
}

function parallel(width, measures, rows, paint) {
  const scales = measures.map((one) => d3.scaleLinear([0.01, 0.99].map((share) => d3.quantile(one.values, share)), [0, 1]).clamp(true));
  const knots = rows.flatMap((row) => measures.map((one, axis) => ({ row, axis, at: one.values[row] == null ? NaN : scales[axis](one.values[row]) })));
  const end = (at, textAnchor) => Plot.text(scales, { x: at, y: position, text: (scale) => tick(scale.domain()[at]), dy: -8, textAnchor, stroke: "var(--card)", fill: "currentColor" });
  return [
    paint.legend(),
    byRow(width, measures.map((one) => one.name), {
      rowHeight: 250 / measures.length,
      marginRight: 8,
      x: { label: "From the 1st to the 99th percentile", ticks: [], grid: false },
      marks: [
        Plot.line(knots, { x: "at", y: "axis", z: "row", stroke: (knot) => paint.colour(knot.row), strokeWidth: 0.8, strokeOpacity: 0.4 }),
        Plot.ruleY(scales, { y: position, stroke: SOFT }),
        end(0, "start"),
        end(1, "end"),
      ],
    }),
  ];
}

function projection({ title, axes }, profile, paint) {
  const weights = ({ loadings }) => loadings.map(([column, weight]) => `${d3.format("+.2f")(weight)} ${clipped(profile.columns[column].name)}`).join(", ");
  const [x, y] = axes.map((axis) => ({ name: axis.label, values: axis.scores }));
  return figure(title, `${sampleOf(profile.related.points, profile)}, standardised`, (width) => [
    ...points(width, x, y, paint),
    axes[0].loadings && element("small", {}, `Across: ${weights(axes[0])}.`, element("br", {}), `Up: ${weights(axes[1])}.`),
  ]);
}

function relationsPanel(profile) {
  const { target, against, related } = profile;
  const named = (one) => ({ ...profile.columns[one.column], ...one });
  const [measures, factors] = [related.measures.map(named), related.factors.map(named)];
  // Scales with a few values make poor axes, so they come last.
  const best = d3.sort(measures, (one) => one.distinct <= 12, (one) => -(one.association ?? 0));
  const amounts = target && !target.classes ? [{ name: target.column, values: related.target }] : [];
  const axes = [...amounts, ...best];
  const [paint, some] = [painter(profile), sampleOf(related.points, profile)];
  const none = { name: "(nothing)", levels: [""], codes: Array(related.points).fill(0) };
  const lines = d3.range(0, related.points, Math.ceil(related.points / PARALLEL_LINES));
  const parts = [
    target && ranking(`Association with ${clipped(target.column)}`, `Of each column alone; 1 is perfect. ${sampleOf(profile.sample_rows, profile)}`, profile, (column) => column.association, "Association"),
    against && ranking(`Shift in ${against.name}`, `Against its ${whole(against.rows)} rows. Above 0.25 is a large shift`, profile, (column) => (column.unique ? NaN : column.against?.psi), "Population stability index"),
    measures.length > 1 && heatMap(measures, profile),
    axes.length > 1 && figure("Scatter plot", some, (width) => withMenus([["Across", axes, axes[1]], ["Up", axes, axes[0]]], (x, y) => points(width, x, y, paint))),
    axes.length > 0 && factors.length > 0 &&
      figure("Multi-vari chart", `${some}; large dots are means`, (width) =>
        withMenus([["Of", axes, axes[0]], ["by", factors, factors[0]], ["and", [none, ...factors], factors[1]]], (...chosen) => multiVari(width, ...chosen)),
      ),
    measures.length > 2 && figure("Parallel coordinates", sampleOf(lines.length, profile), (width) => parallel(width, best.slice(0, PARALLEL_AXES), lines, paint)),
    ...related.projections.map((one) => projection(one, profile, paint)),
  ].filter(Boolean);
  return parts.length ? parts : [note("No column can be related to another. Text has to be turned into numbers first.")];
}
