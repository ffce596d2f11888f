// Ranks against time, and counters and plugin values over the same time.

/** @returns {Tick[]} */
function timeTicks() {
  const wall = 1e9 * (data.run.wall_s || 1);
  const unit = wall > 3 * 3600e9 ? 3600e9 : wall > 999e9 ? 60e9 : 1;
  return roundSteps(wall / unit, 8).map(step => [step * unit / wall, formatTime(step * unit)]);
}

/**
 * @param {number} slice
 * @param {number} count
 */
function sliceName(slice, count) {
  const length = 1e9 * (data.run.wall_s ?? 0) / count;
  return `${formatTime(slice * length)} – ${formatTime((slice + 1) * length)}`;
}

/**
 * The shares of one group's time in one slice; none where it was not measured.
 * @param {number} row
 * @param {number} slice
 * @returns {Part[]}
 */
function activityParts(row, slice) {
  const compute = data.activity?.[row].compute[slice] ?? null;
  const mpi = data.activity?.[row].mpi[slice] ?? null;
  if (compute === null || mpi === null) return [];
  const waitShare = ratio(groups[row].wait_s, groups[row].mpi_s);
  const wait = waitShare === null ? null : waitShare * mpi / 100;
  return [...timeParts({ compute_s: compute / 100, mpi_s: mpi / 100, wait_s: wait, open_calls_s: 0 }),
    { name: "Not sampled", colour: "idle", value: Math.max(0, 1 - (compute + mpi) / 100) }];
}

/**
 * Stacks a cell's parts where there is room, and blends their colours where there is not.
 * @type {HeatMap["paint"]}
 */
function paintActivity(context, xs, ys) {
  const colours = new Map(["compute", "transfer", "waiting", "idle"].map(name => [name, themeColour(name)]));
  const isRoomy = ys[1] >= 12 * devicePixelRatio;
  groups.forEach((_, row) => xs.slice(1).forEach((right, slice) => {
    const parts = activityParts(row, slice);
    /** @type {[number[], number][]} */
    const weights = parts.map(part => [colours.get(part.colour) ?? [], part.value]);
    const height = ys[row + 1] - ys[row] - (isRoomy ? 2 : 0);
    let bottom = ys[row] + height;
    for (const [colour, share] of isRoomy ? weights : []) {
      context.fillStyle = rgb(colour);
      context.fillRect(xs[slice], bottom - share * height, right - xs[slice], share * height);
      bottom -= share * height;
    }
    if (isRoomy || parts.length === 0) return;
    context.fillStyle = blend(weights);
    context.fillRect(xs[slice], ys[row], right - xs[slice], height);
  }));
  ruleHosts(context, ys, false);
}

function activityCard() {
  if (!data.activity) return noSamplesCard();
  const rows = groups.length, columns = data.activity[0].compute.length;
  const parts = timeParts({ ...data.time, open_calls_s: 0 });
  const waitNote = parts.length > 2 ? " MPI time is split by each rank's share of waiting over the whole run." : "";
  return card("Ranks against time",
    `From samples of CPU time, since each rank's start.${waitNote}${groupingNote()}${hostBoundaryNote()}`,
    heatMap({
      label: "Ranks against time", rows, columns,
      height: rows * Math.max(2, Math.min(64, Math.floor(520 / rows))),
      rowTicks: rankTicks(16), columnTicks: timeTicks(), paint: paintActivity,
      addressOf: row => address("flame", { rank: groups[row].first }),
      describe(row, slice) {
        const shares = activityParts(row, slice).map(part =>
          `${part.name}: ${partFigure(part, `${Math.round(100 * part.value)}%`)}`);
        return [`${groupName(groups[row])}, ${sliceName(slice, columns)}`,
          groupHosts(groups[row]), ...shares.length ? shares : ["Not measured"]];
      },
    }),
    legend([...partsLegend(parts),
      ["var(--idle)", "Not sampled: blocked, off the CPU or in the kernel"], ["var(--hatch)", "Not measured"]]));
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
  const bottom = -greatest(points.map(point => point && -point[0]));
  /** @type {HeatMap["paint"]} */
  const paint = (context, xs, [, height]) => {
    const line = 2 * devicePixelRatio;
    /** @type {(value: number) => number} */
    const y = value => (height - line) * (1 - (value - bottom) / (top - bottom || 1));
    const [band, mean] = [rgb(themeColour("program")), rgb(themeColour("compute"))];
    points.forEach((point, slice) => {
      if (!point) return;
      const width = xs[slice + 1] - xs[slice], previous = y((points[slice - 1] ?? point)[1]);
      context.fillStyle = band;
      context.fillRect(xs[slice], y(point[2]), width, y(point[0]) - y(point[2]));
      context.fillStyle = mean;
      context.fillRect(xs[slice], y(point[1]), width, line);
      context.fillRect(xs[slice], Math.min(previous, y(point[1])), line / 2, Math.abs(previous - y(point[1])) + line);
    });
  };
  return el("figure", { class: "series" },
    el("figcaption", { title: series.description }, series.name),
    heatMap({
      label: series.name, rows: 1, columns: points.length, height: 80, paint,
      rowTicks: top > bottom ? [[0, formatSeries(series, top)], [1, bottom ? formatSeries(series, bottom) : "0"]] : [[1, "0"]],
      columnTicks: timeTicks().filter((_, index) => index % 2 === 0),
      describe: (_, slice) => [`${series.name}, ${sliceName(slice, points.length)}`,
        ...points[slice]?.map((value, i) => `${["least", "mean", "most"][i]} ${formatSeries(series, value)}`) ?? ["Not measured"]],
    }));
}

function seriesCard() {
  const { rows, total } = data.series;
  if (rows.length === 0) return absentCard("No values over time", "No counter or plugin recorded any.");
  return card("Counters and plugin values",
    ["Read at each flush. The line is the mean over ranks, and the band runs from the least to the most.",
      total > rows.length && ` This page has room for ${rows.length} of the run's ${total}.`],
    el("div", { class: "tiles" }, rows.map(seriesChart)));
}

views.push({ id: "timeline", title: "Timeline", draw: () => [activityCard(), seriesCard()] });
