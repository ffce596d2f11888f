// MPI calls by site and by function, and the sizes of their messages.

const NOT_RETURNED = "The part of the time in calls that had not returned at the last flush";

function noMpiCard() {
  return absentCard("No MPI calls", "The program made none, or the mpi plugin was off.");
}

/** @returns {Record<string, Column<Site>>} */
function siteColumns() {
  return {
    call: {
      title: "Call",
      value: site => site.function,
      cell: site => link("mpi", { site: data.sites.rows.indexOf(site) }, site.function),
    },
    place: {
      title: "Called from",
      style: "code",
      value: site => `${formatPlace(site.file, site.line)} ${site.caller ?? ""}`,
      cell: site => [site.file && placeLink(site.file, site.line), site.file && " ", site.brief],
    },
    time: figureColumn("Time", site => site.time_s, formatSeconds),
    wait: figureColumn(
      "Waiting",
      site => site.wait_s,
      formatWaiting,
      "The part of the time that went on waiting for other ranks",
    ),
  };
}

/** @type {Column<Calls>[]} */
const volumeColumns = [
  figureColumn("Calls", row => row.calls, formatCount),
  figureColumn("Sent", row => row.bytes_sent, formatBytes),
  figureColumn("Received", row => row.bytes_received, formatBytes),
];

/** @type {Column<{open_s: Figure}>[]} */
const openTimeColumns = data.time.open_calls_s
  ? [figureColumn("Not returned", row => row.open_s, formatSeconds, NOT_RETURNED)]
  : [];

/** @param {number} bytes a power of two, or 0 */
function sizeLabel(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(bytes || 1) / 10));
  return `${bytes / 1024 ** power}${["", "K", "M", "G", "T"][power]}`;
}

/** @param {Site[]} sites */
function sizeHistogram(sites) {
  const bins = groupBy(
    sites.flatMap(site => site.sizes),
    ([size]) => (size ? Math.round(Math.log2(size)) + 1 : 0),
  );
  if (bins.size === 0) return el("p", { class: "absent" }, "No message sizes were recorded here.");
  const first = Math.max(0, Math.min(...bins.keys()) - 2),
    last = Math.max(first + 8, ...bins.keys());
  const counts = Array.from(
    { length: last - first + 1 },
    (_, index) => sum((bins.get(first + index) ?? []).map(([, messages]) => messages)) ?? 0,
  );
  return el(
    "div",
    { class: "histogram" },
    walkWithArrows(
      counts.map((count, index) => {
        const size = first + index ? 2 ** (first + index - 1) : 0;
        const lines = [
          size > 1 ? `${formatBytes(size)} to under ${formatBytes(2 * size)}` : formatBytes(size),
          `${counted(count, "message")} (${formatPercent(ratio(count, sum(counts)))})`,
        ];
        return withTooltip(
          el(
            "div",
            { role: "img", "aria-label": lines.join(": ") },
            el("span", {
              class: "bar",
              style: `height:${count && Math.max(2, (110 * count) / greatest(counts))}px`,
            }),
            el("small", {}, sizeLabel(size)),
          ),
          () => lines,
        );
      }),
    ),
  );
}

/** @param {Site} site */
function siteCard(site) {
  const basis = site.wait_instances ? `, from ${counted(site.wait_instances, "call")}` : "";
  const spread = timeSpread(site.spread);
  const [shortest, longest] = [site.shortest_s, site.longest_s].map(formatSeconds);
  return card(
    site.function,
    [
      link("mpi", {}, "Back to all calls"),
      " · ",
      link("paths", { "call.filter": `"${site.function}"` }, `Call paths of ${site.function}`),
    ],
    definitions([
      ["Called from", site.caller && el("code", {}, site.caller)],
      [
        "Place",
        site.file
          ? placeLink(site.file, site.line)
          : site.module && `${site.module}+${site.address}`,
      ],
      ["Time", formatSeconds(site.time_s)],
      ["Not returned", site.open_s ? formatSeconds(site.open_s) : null],
      ["Calls", site.calls ? `${formatCount(site.calls)}, of ${shortest} to ${longest}` : null],
      ["Mean", site.open_s ? null : formatSeconds(ratio(site.time_s, site.calls))],
      ["Waiting", formatWaiting(site.wait_s) + basis],
      ["Not split", site.wait_s !== null && site.unsplit_s ? formatSeconds(site.unsplit_s) : null],
      ["Over ranks", spread && describeSpread(spread, formatSeconds).join(", ")],
    ]),
  );
}

/** @type {Column<Calls>} */
const callTimeColumn = figureColumn("Time", row => row.time_s, formatSeconds);

function mpiFunctionsCard() {
  /** @type {Column<Data["mpi"][number]>[]} */
  const columns = [
    { title: "Function", value: row => row.function },
    callTimeColumn,
    ...openTimeColumns,
    ...volumeColumns,
  ];
  return card(
    "MPI functions",
    "Summed over ranks and threads.",
    dataTable(columns, data.mpi, { sortBy: 1, pageSize: 6 }),
  );
}

function communicatorsCard() {
  const { rows, total } = data.communicators;
  /** @type {Column<(typeof rows)[number]>[]} */
  const columns = [
    { title: "Name", style: "name", value: row => row.name ?? "unnamed" },
    { title: "Members", style: "name", value: row => row.members },
    figureColumn("Size", row => row.size, formatCount),
    callTimeColumn,
    ...volumeColumns,
  ];
  return (
    rows.length > 0 &&
    card("Communicators", "", dataTable(columns, rows, { sortBy: 3, total, pageSize: 8 }))
  );
}

/** @param {URLSearchParams} settings */
function drawMpiView(settings) {
  const { rows, total } = data.sites;
  if (rows.length === 0) return [noMpiCard()];
  const chosen = rows[Number(settings.get("site") ?? -1)];
  const { call, place, time, wait } = siteColumns();
  const spread =
    data.run.ranks_measured > 1
      ? [spreadColumn((/** @type {Site} */ site) => timeSpread(site.spread), rows, formatSeconds)]
      : [];
  return [
    openCallsCard(),
    el(
      "div",
      { class: "columns" },
      chosen ? siteCard(chosen) : mpiFunctionsCard(),
      card(
        "Message sizes",
        `Messages by their bytes, ${chosen ? "at this call site" : "at all the call sites below"}.` +
          " A message counts where it is sent, and where it is received.",
        sizeHistogram(chosen ? [chosen] : rows),
      ),
    ),
    card(
      "Call sites",
      "Choose a call for its message sizes.",
      dataTable([call, place, time, ...openTimeColumns, wait, ...spread, ...volumeColumns], rows, {
        sortBy: 2,
        total,
        pageSize: 20,
        isMarked: site => site === chosen,
      }),
    ),
    communicatorsCard(),
  ];
}

views.push({ id: "mpi", title: "MPI", beginsGroup: true, draw: drawMpiView });
