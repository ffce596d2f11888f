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

/** Puts the focus on what the address marks, or else at the start of the view. */
function focusMarked() {
  const isAskedFor = [...currentRoute().settings.keys()].some(name => !name.includes("."));
  /** @type {HTMLElement | null} */
  const marked = isAskedFor ? document.querySelector("main .marked") : null;
  if (marked && !marked.hasAttribute("tabindex")) marked.tabIndex = -1;
  (marked ?? byId("view")).focus({ preventScroll: true });
  scrollTo(0, history.state?.scroll ?? 0);
  if (marked && !history.state && marked.getBoundingClientRect().bottom > innerHeight)
    marked.scrollIntoView({ block: "center" });
}

history.scrollRestoration = "manual";
drawMasthead();
startTheme();
if (location.hash.includes("?")) focusMarked();
addEventListener("hashchange", () => {
  drawView();
  focusMarked();
});
addEventListener("click", beforeFollowing);
addEventListener("keydown", event => event.key === "Escape" && hideTooltip());
