// The ranks side by side, and the calls that those of an unfinished run were in.

/** @type {Column<Rank>} */
const rankColumn = {
  title: "Rank",
  value: rank => rank.rank,
  cell: ({ rank }) =>
    data.calls.measures[0]?.rankCosts.some(([number]) => number === rank)
      ? link("flame", { rank }, String(rank))
      : String(rank),
};

/** @param {Rank} rank */
function rankParts(rank) {
  return rank.compute_s === null ? [] : timeParts(rank);
}

/** @returns {Column<Rank>[]} */
function rankColumns() {
  const longest = greatest(listedRanks.map(rank => sum(rankParts(rank).map(part => part.value))));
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
      cell: rank => stackedBar(rankParts(rank), longest),
    },
    figureColumn("Run time", rank => rank.wall_s, formatSeconds),
    figureColumn(
      "In MPI",
      rank => sum([rank.mpi_s, rank.open_calls_s]),
      formatSeconds,
      "Summed over its threads",
    ),
    figureColumn("Waiting", rank => rank.wait_s, formatEstimate),
    figureColumn("Samples", rank => rank.samples, formatCount),
    ...counterColumns(
      data.counters,
      (/** @type {Rank} */ rank, name) => data.ranks.counters[name]?.[rank.index],
    ),
  ];
}

/** @param {(rank: Rank) => boolean} isMarked */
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

function threadsCard() {
  /** @typedef {Data["threads"][number]} Thread */
  /** @type {(title: string, key: keyof Thread & `${string}_s`) => Column<Thread>} */
  const clock = (title, key) => figureColumn(title, thread => thread[key], formatSeconds);
  /** @type {Column<Thread>[]} */
  const columns = [
    { title: "Thread", value: thread => thread.thread },
    { title: "Kind", value: thread => thread.kind },
    { title: "Name", value: thread => thread.name },
    figureColumn("Threads", thread => thread.threads, formatCount),
    clock("Alive", "time_s"),
    clock("In MPI", "mpi_s"),
    clock("User", "user_s"),
    clock("Kernel", "kernel_s"),
    clock("Blocked", "blocked_s"),
    clock("Preempted", "preempted_s"),
  ];
  return card(
    "Threads",
    "By their index within a rank, summed over ranks.",
    dataTable(columns, data.threads, { pageSize: 12 }),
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
      legend(partsLegend(timeParts(data.time))),
      dataTable(rankColumns(), markedFirst, { total: data.run.ranks, pageSize: 24, isMarked }),
    ),
    threadsCard(),
  ];
}

views.push({ id: "ranks", title: "Ranks", draw: drawRanksView });
