
// Charts of projections and maps that steps learned.

/** `learned` holds pairs of a column and its facts. Nothing, unless they are principal components. */
function scree(learned) {
  const axes = learned.map(([name, facts], at) => ({ name, number: at + 1, ...facts })).filter((one) => isNumber(one.explained_variance));
  const title = (one) => `${one.name}: ${percent(one.explained_variance)}, and ${percent(one.cumulative)} so far`;
  const draw = (width) =>
    plot(width, {
      height: 230,
      x: { label: "Component", ticks: d3.ticks(1, axes.length, 8).filter(Number.isInteger), tickFormat: whole, labelAnchor: "center", labelArrow: false },
      y: { label: "Share of variance", domain: [0, 1], grid: true, tickFormat: d3.format(".0%") },
      marks: [
        Plot.rectY(axes, { x1: (one) => one.number - 0.4, x2: (one) => one.number + 0.4, y: "explained_variance", fill: BLUE, title }),
        Plot.line(axes, { x: "number", y: "cumulative", stroke: ORANGE, marker: axes.length <= 40 ? "dot" : null }),
      ],
    });
  return axes.length > 0 && figure("Explained variance", "Of each component, and as a running total", draw);
}

function embedding({ title, sample, axes, target, outcomes }) {
  const [x, y = { name: "Row", values: d3.range(x.values.length) }] = axes;
  const paint = painter({ target, related: { target: outcomes } });
  return figure(title, `${whole(x.values.length)} of the ${whole(sample)} rows that it was drawn from`, (width) => points(width, x, y, paint));
}
