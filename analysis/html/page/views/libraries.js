// Time by program and library.

/**
 * @param {Measure} measure
 * @param {ModuleRow[]} rows
 * @param {Child[]} [controls]
 */
function modulesCard(measure, rows, controls) {
  /** @type {(value: Figure) => string} */
  const format = value => formatValue(value, measure.unit);
  const advised = rows.find(row => row.dominant && row.advice);
  /** @type {Column<ModuleRow>[]} */
  const columns = [
    {
      title: "Module",
      value: row => row.name,
      cell: ({ name, path }) =>
        path
          ? link("functions", { measure: measure.name, "function.filter": `"${name}"` }, name)
          : name,
    },
    figureColumn("Own", row => row.self, format, "In its own code"),
    shareColumn(
      "Share",
      row => ratio(row.self, measure.total),
      () => "compute",
    ),
    figureColumn("Total", row => row.total, format, "With all that it calls"),
    { title: "Path", style: "prose", value: row => row.path + (row.stripped ? " (stripped)" : "") },
  ];
  return card(
    "Libraries",
    `By ${measure.name}. ${measureNote(measure)} ${advised?.advice ?? ""}`,
    dataTable(columns, rows, { controls }),
  );
}

/** @param {URLSearchParams} settings */
function drawLibrariesView(settings) {
  const measure = chosenMeasure(settings);
  if (!measure) return [noSamplesCard()];
  return [modulesCard(measure, measure.modules, [measureChoice(measure)])];
}

views.push({ id: "libraries", title: "Libraries", draw: drawLibrariesView });
