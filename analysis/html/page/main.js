// Starts the page.

function drawMasthead() {
  const { command, ranks, ranks_measured: measured, hosts, wall_s, complete, running } = data.run;
  const program = formatPlace(data.run.program, null) || "Unnamed program";
  document.title = `${spellOutControls(program)} · instr`;
  refill(byId("program"), el("span", { title: command ?? undefined }, program));
  const missing = measured < ranks ? `: ${counted(ranks - measured, "rank")} not measured` : "";
  refill(
    byId("facts"),
    [counted(ranks, "rank"), counted(hosts, "host"), formatSeconds(wall_s)].map(fact =>
      el("li", {}, fact),
    ),
    !complete &&
      el(
        "li",
        { class: "alarm" },
        link("run", {}, `${running ? "Still running" : "Incomplete run"}${missing}`),
      ),
  );
}

/** Follows the system's theme until the button overrides it. */
function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @type {(isDark: boolean) => void} */
  const apply = isDark => {
    document.documentElement.classList.toggle("dark", isDark);
    refill(byId("theme"), isDark ? "Light theme" : "Dark theme");
    drawView();
  };
  system.addEventListener("change", () => apply(system.matches));
  byId("theme").addEventListener("click", () =>
    apply(!document.documentElement.classList.contains("dark")),
  );
  apply(system.matches);
}

function onNavigation() {
  drawView();
  byId("view").focus({ preventScroll: true });
  scrollTo(0, 0);
  if (currentRoute().view.id === "functions")
    document.querySelector("tr.marked")?.scrollIntoView({ block: "center" });
}

drawMasthead();
startTheme();
addEventListener("hashchange", onNavigation);
addEventListener("keydown", event => event.key === "Escape" && hideTooltip());
