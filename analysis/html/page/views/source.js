// The hottest source lines, in their surroundings.

/**
 * The unbroken run of lines that the page has around one.
 * @param {Map<number, string>} text
 * @param {number} line
 */
function linesAround(text, line) {
  let [first, last] = [line, line];
  while (text.has(first - 1) && first > line - 14) first--;
  while (text.has(last + 1) && last < line + 14) last++;
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/**
 * @param {string} file
 * @param {number} line
 */
function listingCard(file, line) {
  const text = sourceText.get(file);
  if (!text?.has(line)) {
    return absentCard(
      formatPlace(file, line),
      `${file} was not at hand when the run was merged, ` +
        `or the line has too few samples to be kept.`,
    );
  }
  const total = data.calls.measures[0]?.total ?? null;
  const costs = groupBy(
    data.lines.hot.filter(hot => hot.file === file),
    hot => hot.line,
  );
  return card(
    formatPlace(file, line),
    `${file}. A line's share includes all that it calls.`,
    el(
      "div",
      { class: "scroller" },
      el(
        "table",
        { class: "listing" },
        linesAround(text, line).map(number => {
          const share = ratio(sum((costs.get(number) ?? []).map(hot => hot.total)), total);
          return el(
            "tr",
            { class: number === line && "marked" },
            el(
              "td",
              { class: "number" },
              share !== null && [formatPercent(share), meter(share, "compute")],
            ),
            el("th", { class: "number", scope: "row" }, String(number)),
            el("td", {}, text.get(number)),
          );
        }),
      ),
    ),
  );
}

/** @param {URLSearchParams} settings */
function drawSourceView(settings) {
  const { hot } = data.lines;
  const measure = data.calls.measures[0];
  const start = hot.find(({ file, line }) => sourceText.get(file)?.has(line)) ?? hot[0];
  const file = settings.get("file") ?? start?.file;
  const line = Number(settings.get("line") ?? start?.line);
  if (!file) {
    return [
      measure
        ? absentCard(
            "No source lines",
            "The sampled code has no line information. Compile it with -g.",
          )
        : noSamplesCard(),
    ];
  }
  /** @typedef {(typeof hot)[number]} Line */
  /** @type {Column<Line>[]} */
  const columns = [
    {
      title: "Line",
      style: "place",
      value: row => formatPlace(row.file, row.line),
      cell: row => placeLink(row.file, row.line),
    },
    { title: "Function", style: "code", value: row => row.function },
    figureColumn(
      "Own",
      row => row.self,
      value => formatValue(value, measure.unit),
    ),
    shareColumn(
      "Share",
      row => ratio(row.self, measure.total),
      () => "compute",
    ),
    figureColumn(
      "Total",
      row => row.total,
      value => formatValue(value, measure.unit),
      "With all that it calls",
    ),
  ];
  return [
    el(
      "div",
      { class: "columns source" },
      listingCard(file, line),
      measure &&
        card(
          "Hottest lines",
          `By ${measure.name}. A line that calls MPI includes that call.`,
          dataTable(columns, hot, {
            sortBy: 2,
            pageSize: 20,
            isMarked: row => row.file === file && row.line === line,
          }),
        ),
    ),
  ];
}

views.push({ id: "source", title: "Source", draw: drawSourceView });
