// Small charts that several views share.

/**
 * @param {Figure} share
 * @param {string} colour the name of a colour variable
 */
function meter(share, colour) {
  const width = 100 * Math.max(0, Math.min(1, share ?? 0));
  return el(
    "span",
    { class: "meter", "aria-hidden": "true" },
    el("span", { style: `width:${width}%;background:var(--${colour})` }),
  );
}

/**
 * @param {Spread} spread
 * @param {(value: Figure) => string} format
 */
function describeSpread([min, mean, max, minRank, maxRank], format) {
  return [
    `most ${format(max)} on rank ${maxRank}`,
    `mean ${format(mean)}`,
    `least ${format(min)} on rank ${minRank}`,
  ];
}

/**
 * @param {Spread} spread
 * @param {number} scale the value at the right edge
 * @param {(value: Figure) => string} format
 */
function spreadBar(spread, scale, format) {
  const [min, mean, max] = spread.map(value => (100 * value) / (scale || 1));
  const lines = describeSpread(spread, format);
  return withTooltip(
    el(
      "span",
      { class: "spread", tabindex: 0, role: "img", "aria-label": lines.join(", ") },
      `${format(spread[0])} – ${format(spread[2])}`,
      el(
        "span",
        { class: "track" },
        el("span", { class: "range", style: `left:${min}%;width:${max - min}%` }),
        el("span", { class: "mean", style: `left:${mean}%` }),
      ),
    ),
    () => ["Over ranks", ...lines],
  );
}

/** @typedef {{name: string, colour: string, value: number, isEstimate?: boolean}} Part */

/** @type {{key: SplitPart, name: string, colour: string, isEstimate?: boolean}[]} */
const SPLIT_PARTS = [
  { key: "compute", name: "Compute", colour: "compute" },
  { key: "openmp_wait", name: "OpenMP waiting", colour: "threads", isEstimate: true },
  { key: "transfer", name: "MPI transfer", colour: "transfer", isEstimate: !data.time.wait_exact },
  { key: "unsplit", name: "MPI, not split", colour: "unsplit" },
  { key: "wait", name: "Waiting", colour: "waiting", isEstimate: !data.time.wait_exact },
  { key: "open_calls", name: "In an open call", colour: "open" },
  { key: "bypassed_mpi", name: "MPI past instr", colour: "system", isEstimate: true },
  { key: "instr", name: "instr", colour: "boundary", isEstimate: true },
  { key: "suspended", name: "Suspended", colour: "idle" },
];

/**
 * The parts that have any time.
 * @param {Split} split
 * @returns {Part[]}
 */
function timeParts(split) {
  return SPLIT_PARTS.map(part => ({ ...part, value: split[`${part.key}_s`] ?? 0 })).filter(
    part => part.value > 0,
  );
}

/** @param {Omit<Part, "value">[]} parts */
function partsLegend(parts) {
  return parts.map(
    part =>
      /** @type {[string, string]} */ ([`var(--${part.colour})`, partFigure(part, part.name)]),
  );
}

/** For the bars of the ranks' times. */
function splitLegend() {
  return legend(
    partsLegend(timeParts(data.time).filter(part => part.value > 0.001 * (data.time.total_s ?? 0))),
  );
}

/**
 * @param {{isEstimate?: boolean}} part
 * @param {string} text
 */
function partFigure(part, text) {
  return part.isEstimate ? estimated(text) : text;
}

/**
 * @param {Part[]} parts
 * @param {number} whole the value that fills the bar
 */
function stackedBar(parts, whole) {
  return el(
    "span",
    { class: "stack", "aria-hidden": "true" },
    parts.map(({ colour, value }) =>
      el("span", {
        style: `flex-basis:${(100 * value) / (whole || 1)}%;background:var(--${colour})`,
      }),
    ),
  );
}

/**
 * Lets the arrow keys walk over the items, which together take one stop of the Tab key.
 * @param {HTMLElement[]} items
 */
function walkWithArrows(items) {
  items.forEach((item, index) => {
    item.tabIndex = index === 0 ? 0 : -1;
    item.addEventListener("keydown", event => {
      const target = {
        ArrowLeft: index - 1,
        ArrowRight: index + 1,
        Home: 0,
        End: items.length - 1,
      };
      const next = items[target[/** @type {keyof target} */ (event.key)]];
      if (!next) return;
      event.preventDefault();
      item.tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
    });
  });
  return items;
}

/**
 * @param {Group} group
 * @param {Part[]} parts
 */
function describeGroup(group, parts) {
  const size = group.last - group.first + 1;
  return [
    groupName(group),
    groupHosts(group),
    ...parts.map(part => `${part.name}: ${partFigure(part, formatSeconds(part.value))}`),
    size > 1 && group.measured
      ? `Most compute on one rank: ${formatSeconds(group.most_compute_s)}`
      : "",
    group.measured < size ? `${counted(size - group.measured, "rank")} not measured` : "",
  ];
}

/** Each rank's time, or the mean of each group's, as a stacked bar. */
function rankBars() {
  const bars = groups.map(group => ({
    group,
    parts:
      group.measured === 0
        ? []
        : timeParts(group).map(part => ({ ...part, value: part.value / group.measured })),
  }));
  const longest = greatest(bars.map(({ parts }) => sum(parts.map(part => part.value))));
  const upright = bars.length > 8;
  const items = bars.map(({ group, parts }) =>
    withTooltip(
      el(
        "a",
        {
          href: address("ranks", { ranks: `${group.first}-${group.last}` }),
          class: group.measured === 0 && "unmeasured",
          "aria-label": describeGroup(group, parts).filter(Boolean).join(", "),
        },
        !upright && el("span", { class: "tag" }, groupName(group)),
        stackedBar(parts, longest),
        data.groupSize > 1 &&
          group.measured > 0 &&
          el("span", {
            class: "peak",
            style: `bottom:${Math.min(100, (100 * group.most_compute_s) / longest)}%`,
          }),
      ),
      () => describeGroup(group, parts),
    ),
  );
  if (!upright) return el("div", { class: "rank-rows" }, items);
  return el(
    "div",
    {},
    el("div", { class: `rank-columns ${bars.length > 64 ? "dense" : ""}` }, walkWithArrows(items)),
    axis([
      "rank 0",
      data.groupSize > 1
        ? `Means of ${data.groupSize} ranks; the line marks the most compute of any one`
        : "",
      `rank ${data.run.ranks - 1}`,
    ]),
  );
}

/** @param {string[]} labels spaced evenly from one end to the other */
function axis(labels) {
  return el(
    "div",
    { class: "axis", "aria-hidden": "true" },
    labels.map(label => el("span", {}, label)),
  );
}
