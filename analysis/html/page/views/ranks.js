// The ranks side by side, and the calls that those of an unfinished run were in.

/** @type {Column<{rank: number}>} */
const rankColumn = {
  title: "Rank",
  value: rank => rank.rank,
  cell: ({ rank }) =>
    data.calls.measures.length > 0 ? link("flame", { rank }, String(rank)) : String(rank),
};

/** @returns {Column<Rank>[]} */
function openCallColumns() {
  return [
    { title: "Open call", value: rank => rank.open_call?.[0] ?? null },
    figureColumn("Not returned", rank => rank.open_calls_s, formatSeconds, NOT_RETURNED),
  ];
}

/** @returns {Column<Rank>[]} */
function rankColumns() {
  const longest = greatest(listedRanks.map(rank => sum(timeParts(rank).map(part => part.value))));
  return [
    rankColumn,
    { title: "Host", value: rank => rank.host },
    { title: "CPUs", value: rank => rank.cpus },
    {
      title: "State",
      value: rank => rank.state,
      cell: ({ state }) => el("span", { class: state !== "finished" && "alarm" }, state),
    },
    {
      title: "Split of time",
      style: "number",
      help: "Sorts by the time outside MPI",
      value: rank => rank.compute_s,
      cell: rank => stackedBar(timeParts(rank), longest),
    },
    figureColumn("Run time", rank => rank.wall_s, formatSeconds),
    figureColumn(
      "In MPI",
      rank => sum([rank.mpi_s, rank.open_calls_s]),
      formatSeconds,
      "Summed over its threads",
    ),
    figureColumn("Waiting", rank => rank.wait_s, formatWaiting),
    ...(data.time.open_calls_s ? openCallColumns() : []),
    figureColumn("Samples", rank => rank.samples, formatCount),
    ...counterColumns(
      data.counters,
      (/** @type {Rank} */ rank, name) => data.ranks.counters[name]?.[rank.index],
    ),
  ];
}

/** @param {(rank: Rank) => boolean} [isMarked] */
function openCallsCard(isMarked) {
  const waiting = listedRanks.flatMap(rank => {
    if (!rank.open_call) return [];
    const [call, peer, file, line, for_s] = rank.open_call;
    return [{ ...rank, call, peer, file, line, for_s }];
  });
  /** @type {Column<(typeof waiting)[number]>[]} */
  const columns = [
    rankColumn,
    { title: "Call", value: row => row.call },
    { title: "Peer", value: row => row.peer },
    { title: "Source", value: row => row.file, cell: row => placeLink(row.file, row.line) },
    figureColumn("For", row => row.for_s, formatSeconds),
  ];
  return (
    waiting.length > 0 &&
    card(
      "Open calls",
      "The MPI call that each rank was in at its last flush.",
      dataTable(columns, waiting, { isMarked, pageSize: 16 }),
    )
  );
}

/** @param {URLSearchParams} settings */
function drawRanksView(settings) {
  const marked = new Set(parseList(settings.get("ranks") ?? ""));
  /** @type {(rank: Rank) => boolean} */
  const isMarked = rank => marked.has(rank.rank);
  const markedFirst = [
    ...listedRanks.filter(isMarked),
    ...listedRanks.filter(rank => !isMarked(rank)),
  ];
  return [
    openCallsCard(isMarked),
    card(
      "Ranks",
      marked.size > 0 && "The ranks that you came for are marked, and listed first.",
      groups.length > 8 && rankBars(),
      splitLegend(),
      dataTable(rankColumns(), markedFirst, { total: data.run.ranks, pageSize: 24, isMarked }),
    ),
  ];
}

views.push({ id: "ranks", title: "Ranks", beginsGroup: true, draw: drawRanksView });
