// Where each thread's time went, and what OpenMP teams lose in their parallel regions.

/** @typedef {Data["threads"][number]} Thread */

/** @type {{key: keyof Thread & `${string}_s`, name: string, colour: string}[]} */
const THREAD_CLOCKS = [
  { key: "user_s", name: "User", colour: "compute" },
  { key: "kernel_s", name: "Kernel", colour: "system" },
  { key: "blocked_s", name: "Blocked", colour: "idle" },
  { key: "preempted_s", name: "Preempted", colour: "waiting" },
  { key: "suspended_s", name: "Suspended", colour: "boundary" },
];

function threadsCard() {
  const clocks = THREAD_CLOCKS.filter(
    ({ key }) => key !== "suspended_s" || data.threads.some(thread => thread[key]),
  );
  const longest = greatest(data.threads.map(thread => thread.time_s));
  /** @type {Column<Thread>[]} */
  const columns = [
    { title: "Thread", value: thread => thread.thread },
    { title: "Kind", value: thread => thread.kind },
    { title: "Name", value: thread => thread.name },
    figureColumn("Threads", thread => thread.threads, formatCount),
    {
      title: "Clocks",
      style: "number",
      help: "Sorts by the time in user mode",
      value: thread => thread.user_s,
      cell: thread =>
        stackedBar(
          clocks.map(clock => ({ ...clock, value: thread[clock.key] ?? 0 })),
          longest,
        ),
    },
    figureColumn("Alive", thread => thread.time_s, formatSeconds),
    figureColumn("In MPI", thread => thread.mpi_s, formatSeconds),
    ...clocks.map(({ key, name }) =>
      figureColumn(name, (/** @type {Thread} */ thread) => thread[key], formatSeconds),
    ),
  ];
  return card(
    "Threads",
    "By their index within a rank, summed over ranks. " +
      "A thread that spins, in MPI or in OpenMP, is in user mode.",
    legend(partsLegend(clocks)),
    dataTable(columns, data.threads, { pageSize: 16 }),
  );
}

function parallelRegionsCards() {
  const { rows, total } = data.parallelRegions;
  if (rows.length === 0) return [];
  /** @type {Column<ParallelRegion>[]} */
  const columns = [
    {
      title: "In function",
      style: "name",
      value: region => region.function ?? "",
      cell: region => region.function ?? "",
    },
    {
      title: "At",
      value: region => region.file ?? "",
      cell: region => placeLink(region.file, region.line),
    },
    figureColumn("Time", region => region.time_s, formatSeconds),
    figureColumn("Efficiency", region => region.efficiency, formatPercent),
    figureColumn("Load balance", region => region.load_balance, formatPercent),
    figureColumn("Idle", region => region.idle_s, formatSeconds),
    figureColumn("Locks", region => region.lock_s, formatSeconds),
  ];
  return [
    card(
      "OpenMP parallel regions",
      "Estimated from samples. Idle time and waiting for locks are summed over threads.",
      dataTable(columns, rows, { total }),
    ),
  ];
}

views.push({
  id: "threads",
  title: "Threads",
  draw: () => [
    findingsOfKinds(["serial_section", "thread_imbalance"]),
    threadsCard(),
    ...parallelRegionsCards(),
  ],
});
