
// What a run's steps learned. Steps record free-form JSON, so its shape decides how it is shown.

const FLOW_ROW = 28;
const CHARTS_PER_STEP = 12;
const CHART_ROWS = 20;
const LIST_ITEMS = 30;
const TABLE_ROWS = 200;

const isRecord = (value) => value != null && typeof value === "object" && !Array.isArray(value);
const isNumber = (value) => typeof value === "number";
const heading = (key) => ({ auc: "AUC", rmse: "RMSE", r2: "R²", woe: "WoE", iv: "IV", naive_bayes: "Naive Bayes", p_value: "p-value" })[key] ?? key.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

/** The DAG, with a node beside each row of the table of steps. */
function graph(run) {
  const rowOf = (id, before) => run.steps.slice(0, before).findLastIndex((step) => step.id === id) + 1;
  const sources = [...run.steps.map((step) => step.after), run.last_steps];
  const links = sources.flatMap((ids, index) => ids.map((id) => [rowOf(id, index), index + 1]));
  const rows = d3.range(sources.length + 1);
  const arcs = d3.groups(links, ([from, to]) => to - from).map(([span, some]) => {
    const bend = (360 / Math.PI) * Math.atan((2 * 76 * Math.sqrt(span / rows.length)) / (span * FLOW_ROW));
    return Plot.arrow(some, { x: 0, y1: (link) => link[0], y2: (link) => link[1], bend: -Math.min(span > 1 ? bend : 20, 80), inset: 6, headLength: 6, stroke: SOFT, strokeWidth: 1 });
  });
  return Plot.plot({
    width: 96,
    height: FLOW_ROW * rows.length,
    margin: 0,
    x: { axis: null, domain: [-8, 1.4] },
    y: { axis: null, domain: [rows.length - 0.5, -0.5] },
    marks: [...arcs, Plot.dot(rows, { x: 0, y: Plot.identity, r: 4.5, fill: (row) => (row > 0 && row < sources.length ? BLUE : ORANGE) })],
  });
}

function inline(value) {
  if (value == null) return "–";
  if (typeof value !== "object") return isNumber(value) ? short(value) : value === true ? "yes" : value === false ? "no" : value;
  const items = Array.isArray(value) ? value : Object.entries(value);
  const nested = (item) => (item != null && typeof item === "object" ? `(${inline(item)})` : inline(item));
  const spelled = items.slice(0, LIST_ITEMS).map((item) => (Array.isArray(value) ? nested(item) : `${item[0]}: ${nested(item[1])}`));
  return spelled.join(", ") + (items.length > LIST_ITEMS ? ` and ${whole(items.length - LIST_ITEMS)} more` : "");
}

const cell = (value) => (value == null || isNumber(value) ? value : inline(value));

/** `rows` holds pairs of a name and an object. */
function recordTable(first, rows) {
  const keys = [...new Set(rows.flatMap(([, record]) => Object.keys(record)))];
  const cells = rows.map(([name, record]) => [name, ...keys.map((key) => cell(record[key]))]);
  return keys.length > 0 && table([first, ...keys.map(heading)], cells);
}

const signed = (row) => (row[1] < 0 ? ORANGE : BLUE);

/** A figure for a value that is too rich for a cell, or nothing. */
function detail(title, key, value) {
  const topOf = (rows, label) =>
    figure(title, rows.length > CHART_ROWS ? `The first ${CHART_ROWS} of ${whole(rows.length)}` : null, (width) => bars(width, rows.slice(0, CHART_ROWS), label, { colour: signed }));
  if (Array.isArray(value) && value.length > 0 && value.every(isRecord)) {
    const [name, measure, ...others] = Object.keys(value[0]);
    if (!others.length && value.every((item) => isNumber(item[measure]))) {
      return topOf(value.map((item) => [item[name] == null ? "(missing)" : inline(item[name]), item[measure]]), heading(measure));
    }
    const caption = heading(key) + (value.length > TABLE_ROWS ? `: the first ${TABLE_ROWS} of ${whole(value.length)}` : "");
    return figure(title, caption, () => recordTable("", value.slice(0, TABLE_ROWS).map((item, at) => [at + 1, item])), "full");
  }
  if (isRecord(value) && Object.keys(value).length > 2 && Object.values(value).every(isNumber)) {
    return topOf(d3.sort(Object.entries(value), (row) => -Math.abs(row[1])), heading(key));
  }
  return null;
}

/** Lists of levels and of their counts, side by side, are one list of records. */
function paired(facts) {
  const { levels, counts, ...rest } = facts;
  if (!Array.isArray(levels) || !Array.isArray(counts) || !levels.length || counts.length < levels.length) return facts;
  return { ...rest, levels: d3.sort(levels.map((level, at) => ({ level, rows: counts[at] })), (one) => -one.rows) };
}

/** A table of the plain facts, and figures of the others. `rows` holds pairs of a name and its facts. */
function generic(first, rows) {
  const figures = [];
  const plain = rows.map(([name, facts]) => {
    const entries = Object.entries(isRecord(facts) ? paired(facts) : { learned: facts }).filter(([key, value]) => {
      const rich = detail(name, key, value);
      return !(rich && figures.push(rich));
    });
    return [name, Object.fromEntries(entries)];
  });
  const summary = recordTable(first, plain);
  return [summary && element("div", { className: figures.length && summary.querySelectorAll("th").length <= 3 ? "" : "full" }, summary), ...atFirst(figures)];
}

const atFirst = (figures) => [
  ...figures.slice(0, CHARTS_PER_STEP),
  figures.length > CHARTS_PER_STEP && folded(`${figures.length - CHARTS_PER_STEP} more`, figures.slice(CHARTS_PER_STEP)),
];

function binned({ source, groups: counted, target, whole: complete }, facts) {
  const cuts = facts?.cuts ?? [];
  const interval = (label) => {
    const bin = /^\d+$/.test(label) && !facts?.labels ? Number(label) : NaN;
    if (!cuts.length || !(bin <= cuts.length)) return label;
    return bin === 0 ? `< ${short(cuts[0])}` : bin === cuts.length ? `≥ ${short(cuts[bin - 1])}` : `[${short(cuts[bin - 1])}, ${short(cuts[bin])})`;
  };
  const groups = counted.filter((group) => group.rows).map((group) => ({ ...group, label: interval(group.label) }));
  const rows = d3.sum(groups, (group) => group.rows);
  const caption = `${complete ? "All" : "The first"} ${whole(rows)} training rows`;
  if (!rows) return null;
  if (!target) return figure(source, caption, (width) => bars(width, groups.map((group) => [group.label, group.rows]), "Rows"));
  const rates = figure(source, caption, (width) => targetByGroup(width, groups, target));
  if (target.classes?.length !== 2) return rates;
  const share = (group, side) => (group.classes[side] + 0.5) / d3.sum(groups, (one) => one.classes[side] + 0.5);
  const evidence = groups.map((group) => Math.log(share(group, 1) / share(group, 0)));
  const value = d3.sum(groups, (group, at) => (share(group, 1) - share(group, 0)) * evidence[at]);
  const lines = groups.map((group, at) => [group.label, group.rows, group.classes[1], Math.round(1000 * evidence[at]) / 1000]);
  return [rates, figure("Weight of evidence", `Information value ${d3.format(".3f")(value)}`, () => table(["Bin", "Rows", "Positives", "WoE"], lines))];
}

/** What is known of each column, such as why it went, is in the step's own table. */
function selection({ step, method, selected = [], scores = {}, dropped, repeats, p_values, ...rest }) {
  const kept = new Set(selected);
  const losers = d3.sort(Object.keys(scores).filter((name) => !kept.has(name)), (name) => -scores[name]);
  const rows = [...selected, ...losers].filter((name) => isNumber(scores[name])).map((name) => [name, scores[name]]);
  const shown = rows.slice(0, 2 * CHART_ROWS);
  const caption = `${whole(kept.size)} selected, best first${shown.length < rows.length ? `; ${shown.length} of ${whole(rows.length)} scores` : ""}`;
  return [
    shown.length > 0 &&
      figure(`Scores by ${inline(method)}`, caption, (width) => [
        losers.length > 0 && swatches(["selected", "dropped"], [BLUE, "#999"]),
        bars(width, shown, "Score", { format: d3.format(".3~g"), colour: (row) => (kept.has(row[0]) ? BLUE : "#999") }),
      ]),
    figure("Selected", null, () => table(["Rank", "Column", "Score"], selected.slice(0, TABLE_ROWS).map((name, at) => [at + 1, name, cell(scores[name])]))),
    ...generic("Step", [[step, rest]]),
  ];
}

/** As pairs of share and value, from a mapping of the two or from values at evenly spaced shares. */
function quantilePairs(quantiles) {
  if (isRecord(quantiles)) return d3.sort(Object.entries(quantiles).map(([share, value]) => [Number(share), value]), (pair) => pair[0]);
  return quantiles.map((one, at) => (isNumber(one) ? [(at + 1) / (quantiles.length + 1), one] : Object.values(one)));
}

function evaluation({ step, models = {}, ...rest }) {
  const all = Object.entries(models).map(([name, { weights, residual_quantiles, ...scores }]) => ({ name: heading(name), weights, residual_quantiles, scores }));
  const weighted = all.filter(({ weights }) => isRecord(weights) && Object.values(weights).some(isNumber));
  const size = (name) => d3.max(weighted, ({ weights }) => Math.abs(weights[name]) / d3.max(Object.values(weights), Math.abs));
  const names = d3.sort(new Set(weighted.flatMap(({ weights }) => Object.keys(weights))), (name) => -size(name));
  const caption = names.length > CHART_ROWS ? `The ${CHART_ROWS} largest of ${whole(names.length)}` : null;
  const weightsOf = ({ name, weights }) =>
    figure(`${name}: weights`, caption, (width) => bars(width, names.slice(0, CHART_ROWS).map((one) => [one, isNumber(weights[one]) ? weights[one] : NaN]), "Weight", { colour: signed }));
  const residuals = ({ name, residual_quantiles }) =>
    residual_quantiles && figure(`${name}: residuals`, "Normal Q-Q plot", (width) => qq(width, quantilePairs(residual_quantiles), "Residual"));
  return [
    ...generic("Model", all.map(({ name, scores }) => [name, scores])),
    ...Object.entries(rest).map(([key, value]) => note(`${heading(key)}: ${inline(value)}`)),
    ...weighted.map(weightsOf),
    ...generic("Model", all.filter((model) => model.weights && !weighted.includes(model)).map(({ name, weights }) => [name, { weights }])),
    ...all.map(residuals),
  ];
}

function stepPanel(step) {
  const learned = new Map(step.learned);
  const other = ({ step: id, ...rest }) => generic("Step", [[id, rest]]);
  return [
    ...step.entries.flatMap(([stem, entry]) => (({ selection, evaluation, embedding })[stem] ?? other)(entry)),
    scree(step.learned),
    ...generic("Column", step.learned),
    step.learned_count > learned.size && note(`The first ${whole(learned.size)} of ${whole(step.learned_count)} columns; fitted/fitted.json has all.`),
    ...atFirst(step.bins.flatMap((one) => binned(one, learned.get(one.source)) ?? [])),
  ];
}
