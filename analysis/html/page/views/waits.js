// Each finding on waiting as it happened: a kept window, and the chain of waits to its root.

/**
 * Why a step's late rank was late.
 * @param {KeptWindow} kept
 * @param {NonNullable<ChainStep["late"]>} late
 * @returns {Child[]}
 */
function causeText(kept, { cause, functions: ran }) {
  const text = {
    work: "spent longer outside MPI",
    preempted: "was waiting for a CPU",
    suspended: "was suspended",
    waiting: "was itself waiting",
    transfer: "spent longer moving data",
  }[cause];
  if (cause !== "work") return [`${text}.`];
  if (ran.length === 0) return [`${text}, but no sample shows where.`];
  return [
    `${text}. Going by the run's samples of such stretches, it was in `,
    ...ran.flatMap(([index, time], place) => [
      place > 0 && ", ",
      functionLink(kept.functions[index].name, kept.functions[index].brief),
      ` for ${estimated(formatTime(time))}`,
    ]),
    ".",
  ];
}

/** @param {KeptWindow} kept */
function chainList(kept) {
  /** @type {(row: number) => Child} */
  const who = row => link("flame", { rank: kept.rows[row].rank }, rowName(kept, row));
  const steps = kept.chain.map(({ row, site, start, until, late }, index) => {
    const { file, line, caller } = kept.sites[site];
    return el(
      "li",
      {},
      el("b", {}, String(index + 1)),
      el(
        "span",
        {},
        who(row),
        " waited ",
        el("strong", {}, formatTime(until - start)),
        ` in ${siteName(kept, site)}`,
        file ? [" at ", placeLink(file, line)] : caller && ` in ${caller}`,
        late ? [" for ", who(late.row), "."] : ". The window does not reach back to the cause.",
      ),
    );
  });
  const root = kept.chain[kept.chain.length - 1]?.late;
  return el(
    "ol",
    { class: "chain" },
    steps,
    root &&
      el(
        "li",
        { class: "root" },
        el("b", {}, "root"),
        el("span", {}, who(root.row), " ", causeText(kept, root)),
      ),
  );
}

/**
 * @param {KeptWindow} kept
 * @param {URLSearchParams} settings
 */
function windowCards(kept, settings) {
  const ranks = new Set(kept.rows.map(row => row.rank)).size;
  const { rows, total } = kept.messages;
  return [
    card(
      "As it happened",
      [
        `A typical one of these waits, ${formatSeconds(kept.at_s)} into the run. `,
        ranks < data.run.ranks &&
          `It shows ${ranks} of ${counted(data.run.ranks, "rank")}: the chain and those near it. `,
        total > rows.length && `It draws ${rows.length} of their ${formatCount(total)} messages. `,
        data.run.hosts > 1 && "The hosts' clocks are aligned by their messages. ",
        "Drag to move, and double-click to zoom in.",
      ],
      new WindowChart(kept, settings).elements(),
    ),
    card("The chain to the root", "", chainList(kept)),
  ];
}

/** @param {Finding} finding */
function findingTitle(finding) {
  const name = functions.find(func => func.fullName === finding.function)?.name;
  const cause = name ? `, ${fitName(name, 200)}` : "";
  return `${formatEstimate(finding.cost_s)} ${formatKind(finding.kind)}${cause}`;
}

/** @param {URLSearchParams} settings */
function drawWaitsView(settings) {
  const chosen =
    data.windows.find(row => String(row.finding) === settings.get("finding")) ?? data.windows[0];
  if (!chosen) return [absentCard("No finding on waiting", "So there is no wait to look into.")];
  return [
    data.windows.length > 1 &&
      el(
        "div",
        { class: "pills" },
        data.windows.map(({ finding }) =>
          el(
            "a",
            {
              href: address("waits", { finding }),
              "aria-current": finding === chosen.finding && "true",
            },
            findingTitle(findings[finding]),
          ),
        ),
      ),
    el("section", { class: "card lone" }, findingList([findings[chosen.finding]])),
    ...(chosen.window
      ? windowCards(chosen.window, settings)
      : [
          absentCard(
            "No kept window holds such a wait",
            "The finding rests on the ranks' totals. A shorter run keeps more of its calls.",
          ),
        ]),
  ];
}

views.push({ id: "waits", title: "Waits", draw: drawWaitsView });
