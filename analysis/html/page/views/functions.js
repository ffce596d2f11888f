// Every sampled function, with its spread over the ranks.

/** @typedef {{func: Func, self: number, total: number, spread: Spread | null}} FunctionRow */

/**
 * Costliest first.
 * @param {Measure} measure
 * @returns {FunctionRow[]}
 */
function functionRows(measure) {
  return measure.functions.rows
    .map(([index, self, total, spread]) => ({ func: functions[index], self, total, spread }))
    .sort((a, b) => b.self - a.self || b.total - a.total);
}

/**
 * @param {Measure} measure
 * @returns {Record<string, Column<FunctionRow>>}
 */
function functionColumns(measure) {
  /** @type {(value: Figure) => string} */
  const format = value => formatValue(value, measure.unit);
  return {
    name: {
      title: "Function",
      style: "code",
      value: row => row.func.fullName,
      cell: ({ func }) =>
        link(
          "flame",
          { measure: measure.name, search: `"${func.name}"` },
          func.namedCaller ? `${func.name} under ${func.namedCaller}` : func.name,
        ),
    },
    self: figureColumn("Own", row => row.self, format, "In the function itself"),
    selfShare: shareColumn(
      "Share",
      row => ratio(row.self, measure.total),
      row => functionColour(row.func),
    ),
    total: figureColumn("Total", row => row.total, format, "With all that it calls"),
    module: { title: "Module", value: row => row.func.module },
    file: { title: "Source", value: row => row.func.file, cell: row => hottestLineLink(row.func) },
  };
}

/** @param {Func} func */
function hottestLineLink(func) {
  // Lines have only brief names, so an overload or a namesake matches none and gets its definition.
  const hottest = data.lines.hot.find(line => line.function === func.name);
  return hottest ? placeLink(hottest.file, hottest.line) : placeLink(func.file, func.line);
}

/** @returns {Column<FunctionRow>[]} */
function functionMetricColumns() {
  const metrics = new Map(data.calls.metrics);
  const measured = data.metrics.filter(({ name }) =>
    data.calls.metrics.some(([, values]) => values[name] !== null),
  );
  return counterColumns(
    measured.map(metric => ({ ...metric, estimated: true })),
    (row, name) => metrics.get(row.func.fullName)?.[name],
  );
}

/** @param {URLSearchParams} settings */
function drawFunctionsView(settings) {
  const measure = chosenMeasure(settings);
  if (!measure) return [noSamplesCard()];
  const rows = functionRows(measure);
  const { name, self, selfShare, total, module, file } = functionColumns(measure);
  const spread =
    data.run.ranks_measured > 1 && rows.some(row => row.spread)
      ? [
          spreadColumn(
            (/** @type {FunctionRow} */ row) => row.spread,
            rows,
            value => formatValue(value, measure.unit),
          ),
        ]
      : [];
  return [
    card(
      "Functions",
      `Summed over ranks and threads. ${measureNote(measure)}`,
      dataTable(
        [name, self, selfShare, total, ...spread, ...functionMetricColumns(), module, file],
        rows,
        {
          sortBy: 1,
          total: measure.functions.total,
          controls: [measureChoice(measure)],
          isMarked: row => row.func.fullName === settings.get("name"),
        },
      ),
    ),
  ];
}

views.push({ id: "functions", title: "Functions", draw: drawFunctionsView });
