// Ranks against time, and counters and plugin values over the same time.

const MOST_STACKED_ROWS = 32;
const BAND_NOTE =
  "Read at each flush. The line is the mean over ranks, " +
  "and the band runs from the least to the most.";
const sliceCount = data.activity?.all.compute.length ?? 0;

/** @returns {Tick[]} */
function timeTicks() {
  const wall = 1e9 * (data.run.wall_s || 1);
  const unit = wall > 3 * 3600e9 ? 3600e9 : wall > 999e9 ? 60e9 : 1;
  return roundSteps(wall / unit, 8).map(step => [(step * unit) / wall, formatTime(step * unit)]);
}

/**
 * @param {number} slice
 * @param {number} count
 */
function sliceName(slice, count) {
  const length = (1e9 * (data.run.wall_s ?? 0)) / count;
  return `${formatTime(slice * length)} – ${formatTime((slice + 1) * length)}`;
}

/**
 * Even a trace gives the waiting of a rank only for its whole run, and not for a slice.
 * @type {{key: keyof Activity, name: string, colour: string, isEstimate?: boolean}[]}
 */
const ACTIVITY_PARTS = [
  ...SPLIT_PARTS.map(part => ({ ...part, isEstimate: "isEstimate" in part })),
  { key: "off_cpu", name: "Off the CPU", colour: "idle" },
];

/**
 * The shares of the time in one slice; none where it was not measured.
 * @param {Activity | undefined} activity
 * @param {number} slice
 * @returns {Part[]}
 */
function sliceParts(activity, slice) {
  return ACTIVITY_PARTS.flatMap(part => {
    const percent = activity?.[part.key]?.[slice] ?? null;
    return percent === null ? [] : [{ ...part, value: percent / 100 }];
  });
}

/**
 * @param {number} row
 * @param {number} slice
 */
function activityParts(row, slice) {
  return sliceParts(data.activity?.groups[row], slice);
}

/** @param {number} slice */
function jobParts(slice) {
  return sliceParts(data.activity?.all, slice);
}

/**
 * One of a group's ranks whose call tree the page has, if there is any.
 * @param {Group} group
 */
function rankWithTree({ first, last }) {
  const trees = data.calls.measures[0]?.rankCosts ?? [];
  return trees.find(([rank]) => rank >= first && rank <= last)?.[0] ?? first;
}

/**
 * @param {(row: number, slice: number) => Part[]} partsOf
 * @returns {HeatMap["paint"]}
 */
function stackedPainter(partsOf) {
  return (context, xs, ys) => {
    const colours = new Map(
      [...ACTIVITY_PARTS.map(part => part.colour), "card"].map(name => [
        name,
        rgb(themeColour(name)),
      ]),
    );
    ys.slice(1).forEach((edge, row) =>
      xs.slice(1).forEach((right, slice) => {
        const height = edge - ys[row] - 2;
        let bottom = ys[row] + height;
        context.fillStyle = colours.get("card") ?? "";
        context.fillRect(xs[slice], bottom, right - xs[slice], edge - bottom);
        for (const { colour, value } of partsOf(row, slice)) {
          context.fillStyle = colours.get(colour) ?? "";
          context.fillRect(xs[slice], bottom - value * height, right - xs[slice], value * height);
          bottom -= value * height;
        }
      }),
    );
    if (ys.length > 2) ruleHosts(context, ys, false);
  };
}

/**
 * @param {string} who
 * @param {number} slice
 * @param {Part[]} parts
 */
function describeActivity(who, slice, parts) {
  const shares = parts.map(
    part => `${part.name}: ${partFigure(part, `${Math.round(100 * part.value)}%`)}`,
  );
  return [
    `${who}, ${sliceName(slice, sliceCount)}`,
    ...(shares.length ? shares : ["Not measured"]),
  ];
}

/**
 * @param {number} rowHeight
 * @param {HeatMap["paint"]} paint
 */
function ranksMap(rowHeight, paint) {
  return heatMap({
    label: "Ranks against time",
    rows: groups.length,
    columns: sliceCount,
    height: groups.length * rowHeight,
    rowTicks: rankTicks(16),
    columnTicks: timeTicks(),
    paint,
    addressOf: row => address("flame", { rank: rankWithTree(groups[row]) }),
    describe: (row, slice) => [
      ...describeActivity(groupName(groups[row]), slice, activityParts(row, slice)),
      groupHosts(groups[row]),
    ],
  });
}

/**
 * For rows too thin to stack: one part's share, shaded from its least to its most.
 * @param {typeof ACTIVITY_PARTS} parts
 * @param {URLSearchParams} settings
 */
function shadedRanksMap(parts, settings) {
  const chosen =
    [settings.get("shade"), "open_calls", "wait"]
      .map(key => parts.find(part => part.key === key))
      .find(Boolean) ?? parts[0];
  const shares = (data.activity?.groups ?? []).map(activity =>
    activity.compute.map((known, slice) =>
      known === null ? null : (activity[chosen.key]?.[slice] ?? 0) / 100,
    ),
  );
  // The scale spans at least a fifth of the time, so that noise does not look like structure.
  const most = Math.max(0.2, greatest(shares.flat()));
  const least = Math.min(
    most - 0.2,
    1 - greatest(shares.flat().map(share => (share === null ? null : 1 - share))),
  );
  const map = ranksMap(Math.max(2, Math.floor(400 / groups.length)), (context, xs, ys) => {
    const ramp = heatRamp();
    shares.forEach((slices, row) =>
      slices.forEach((share, slice) => {
        if (share === null) return;
        context.fillStyle = ramp(Math.max(0, (share - least) / (most - least)));
        context.fillRect(xs[slice], ys[row], xs[slice + 1] - xs[slice], ys[row + 1] - ys[row]);
      }),
    );
    ruleHosts(context, ys, false);
  });
  return [
    el(
      "div",
      { class: "controls" },
      settingChoice(
        "Shade ranks by",
        "shade",
        parts.map(part => [part.key, partFigure(part, part.name)]),
        chosen.key,
      ),
      rampLegend(formatPercent(least), formatPercent(most)),
    ),
    map,
  ];
}

/** @param {URLSearchParams} settings */
function activityCard(settings) {
  if (!data.activity) return noSamplesCard();
  const activities = data.activity.groups;
  const parts = ACTIVITY_PARTS.filter(({ key }) => activities.some(activity => key in activity));
  const waitNote = parts.some(part => part.key === "wait")
    ? " MPI time is split by each rank's share of waiting over the whole run."
    : "";
  const key = legend([...partsLegend(parts), ["var(--hatch)", "Not measured"]]);
  const wholeJob =
    groups.length > 4 &&
    heatMap({
      label: "All ranks against time",
      rows: 1,
      columns: sliceCount,
      height: 64,
      rowTicks: [[0.5, "all"]],
      columnTicks: [],
      paint: stackedPainter((_, slice) => jobParts(slice)),
      describe: (_, slice) => describeActivity("all ranks", slice, jobParts(slice)),
    });
  return card(
    "Ranks against time",
    `From samples of all threads, since each rank's start. Off the CPU is blocked outside MPI, ` +
      `preempted or suspended.${waitNote}${groupingNote()}${hostBoundaryNote()}`,
    key,
    wholeJob,
    groups.length > MOST_STACKED_ROWS
      ? shadedRanksMap(parts, settings)
      : ranksMap(Math.min(64, Math.floor(420 / groups.length)), stackedPainter(activityParts)),
  );
}

/**
 * @param {Series} series
 * @param {number} value
 */
function formatSeries({ unit, isRate }, value) {
  if (isRate && unit === "ns") return formatPercent(value / 1e9);
  if (isRate && unit === "uJ") return `${formatCount(value / 1e6)} W`;
  return formatValue(value, unit) + (isRate ? "/s" : "");
}

/** @param {Series} series */
function seriesChart(series) {
  const { points } = series;
  const top = greatest(points.map(point => point && point[2]));
  const bottom = 0 - greatest(points.map(point => point && -point[0]));
  /** @type {HeatMap["paint"]} */
  const paint = (context, xs, [, height]) => {
    const line = 2 * devicePixelRatio;
    /** @type {(value: number) => number} */
    const y = value => (height - line) * (1 - (value - bottom) / (top - bottom || 1));
    const [band, mean] = [rgb(themeColour("program")), rgb(themeColour("compute"))];
    points.forEach((point, slice) => {
      if (!point) return;
      const width = xs[slice + 1] - xs[slice],
        previous = y((points[slice - 1] ?? point)[1]);
      context.fillStyle = band;
      context.fillRect(xs[slice], y(point[2]), width, y(point[0]) - y(point[2]));
      context.fillStyle = mean;
      context.fillRect(xs[slice], y(point[1]), width, line);
      context.fillRect(
        xs[slice],
        Math.min(previous, y(point[1])),
        line / 2,
        Math.abs(previous - y(point[1])) + line,
      );
    });
  };
  return el(
    "figure",
    { class: "series" },
    el("figcaption", { title: series.description }, series.name),
    heatMap({
      label: series.name,
      rows: 1,
      columns: points.length,
      height: 80,
      paint,
      rowTicks:
        top > bottom
          ? [
              [0, formatSeries(series, top)],
              [1, bottom ? formatSeries(series, bottom) : "0"],
            ]
          : [[1, "0"]],
      columnTicks: timeTicks().filter((_, index) => index % 2 === 0),
      describe: (_, slice) => [
        `${series.name}, ${sliceName(slice, points.length)}`,
        ...(points[slice]?.map(
          (value, i) => `${["least", "mean", "most"][i]} ${formatSeries(series, value)}`,
        ) ?? ["Not measured"]),
      ],
    }),
  );
}

function seriesCard() {
  const { rows, total } = data.series;
  if (rows.length === 0)
    return absentCard("No values over time", "No counter or plugin recorded any.");
  return card(
    "Counters and plugin values",
    [
      BAND_NOTE,
      total > rows.length && ` This page has room for ${rows.length} of the run's ${total}.`,
    ],
    el("div", { class: "tiles" }, rows.map(seriesChart)),
  );
}

views.push({
  id: "timeline",
  title: "Timeline",
  draw: settings => [activityCard(settings), openCallsCard(), seriesCard()],
});
