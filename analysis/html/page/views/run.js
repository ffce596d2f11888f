// How the run was made, its counters, and what is missing from it or estimated.

function countersCard() {
  /**
   * @type {(title: string, key: "value" | "outside_mpi" | "inside_mpi",
   *   help?: string) => Column<Counter>}
   */
  const figure = (title, key, help) => ({
    title,
    help,
    style: "number",
    value: counter => counter[key],
    cell: counter =>
      figureText(
        counterFormat({ ...counter, estimated: counter.estimated || key !== "value" })(
          counter[key],
        ),
      ),
  });
  /** @type {Column<Counter>[]} */
  const columns = [
    { title: "Name", value: counter => counter.name },
    figure("Whole run", "value"),
    figure("Outside MPI", "outside_mpi", "From the samples"),
    figure("Inside MPI", "inside_mpi", "From the samples"),
    { title: "Notes", style: "prose", value: counterNote },
  ];
  if (data.counters.some(counter => counter.next))
    columns.push({ title: "To see it by function", style: "code", value: row => row.next ?? "" });
  const rows = [...data.counters, ...data.metrics.filter(metric => metric.value !== null)];
  return (
    rows.length > 0 && card("Counters", "Summed over ranks and threads.", dataTable(columns, rows))
  );
}

/** @param {Counter} counter */
function counterNote(counter) {
  const { meaning, coverage } = counter;
  const notes = [
    meaning && `Counts ${meaning}`,
    coverage && coverage < 1 && `Counted for ${(100 * coverage).toFixed(1)}% of the CPU time`,
    spreadNote(counter),
  ];
  return notes.filter(Boolean).join(". ");
}

/** @param {Counter} counter */
function spreadNote(counter) {
  const { spread, formula, reason } = counter;
  if (!spread) return formula ?? reason ?? "";
  return describeSpread(
    [spread.min, spread.mean, spread.max, spread.min_rank, spread.max_rank],
    counterFormat(counter),
  ).join(", ");
}

function qualityCard() {
  const { rows, total } = data.quality;
  const states = groupBy(
    listedRanks.filter(rank => rank.state !== "finished"),
    rank => rank.state,
  );
  const notes = [
    ...[...states].map(
      ([state, ranks]) => `Ranks ${state}: ${formatList(ranks.map(rank => rank.rank))}`,
    ),
    ...rows.map(note => note.text),
    ...(total > rows.length
      ? [`instr report lists ${counted(total - rows.length, "more note")}.`]
      : []),
  ];
  return card(
    "Data quality",
    "On this page, ≈ marks an estimate, and n/a what was not measured.",
    notes.length > 0
      ? el(
          "ul",
          { class: "notes" },
          notes.map(note => el("li", {}, note)),
        )
      : el("p", { class: "all-clear" }, "Every rank finished, and nothing was refused or lost."),
    data.overhead &&
      el("p", {}, `instr's own cost is about ${formatPercent(data.overhead.share)} of the run.`),
  );
}

function factsCard() {
  const { run } = data;
  return card(
    "The run",
    "",
    definitions([
      ["Command", run.command],
      ["Program", run.program],
      ["Folder", run.directory],
      ["Started", run.started],
      ["MPI library", run.mpi_library],
      ["CPU", run.cpu_model],
      ["instr", run.instr_version],
      ...Object.entries(run.settings),
    ]),
  );
}

views.push({ id: "run", title: "Run", draw: () => [qualityCard(), countersCard(), factsCard()] });
