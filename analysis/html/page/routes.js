// The address's fragment names a view and its settings, as in #flame?rank=3, so that links and the
// browser's Back button work.

/**
 * @typedef {object} View
 * @property {string} id
 * @property {string} title
 * @property {(settings: URLSearchParams) => Child[]} draw
 * @property {boolean} [beginsGroup] of tabs
 */
/** @typedef {Record<string, string | number | null>} Settings */

/** @type {View[]} */
const views = [];

function currentRoute() {
  const [id, query] = location.hash.slice(1).split("?");
  return {
    view: views.find(view => view.id === id) ?? views[0],
    settings: new URLSearchParams(query),
  };
}

/**
 * @param {string} id
 * @param {Settings} settings
 */
function address(id, settings) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(settings)) {
    if (value !== null && value !== "") query.set(name, String(value));
  }
  return `#${id}?${query}`.replace(/\?$/, "");
}

/**
 * @param {string} id
 * @param {Settings} settings
 * @param {...Child} content
 */
function link(id, settings, ...content) {
  return el("a", { href: address(id, settings) }, ...content);
}

/**
 * The present address, with some settings changed.
 * @param {Settings} changes
 */
function changedAddress(changes) {
  const { view, settings } = currentRoute();
  return address(view.id, { ...Object.fromEntries(settings), ...changes });
}

/**
 * Records changed settings of the present view, which has already shown them.
 * @param {Settings} changes
 */
function remember(changes) {
  history.replaceState(history.state, "", changedAddress(changes));
}

/**
 * The same, as a step that Back undoes.
 * @param {Settings} changes
 */
function rememberStep(changes) {
  const next = changedAddress(changes);
  if (next !== changedAddress({})) history.pushState(null, "", next);
}

/**
 * Notes for Back how far the view was scrolled. A link that stays in the view takes along the order
 * and filter of its tables, whose settings have a dot in their names.
 * @param {MouseEvent} event
 */
function beforeFollowing(event) {
  const anchor = /** @type {Element} */ (event.target).closest("a");
  if (!anchor) return;
  history.replaceState({ scroll: scrollY }, "");
  const { view, settings } = currentRoute();
  const [id, query] = anchor.hash.slice(1).split("?");
  if (id !== view.id || !byId("view").contains(anchor)) return;
  const kept = [...settings].filter(([name]) => name.includes("."));
  const own = [...new URLSearchParams(query)].filter(([name]) => !name.includes("."));
  anchor.hash = address(id, Object.fromEntries([...own, ...kept]));
}

/**
 * A drop-down list for one of the present view's settings.
 * @param {string} label
 * @param {string} setting
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 */
function settingChoice(label, setting, options, chosen) {
  return choice(label, options, chosen, value => {
    remember({ [setting]: value });
    drawView();
    /** @type {HTMLElement | null} */ (document.querySelector(`select[name="${label}"]`))?.focus();
  });
}

/**
 * "file.c:12", as a link where the page has that line's text.
 * @param {string | null} file
 * @param {Figure} line
 */
function placeLink(file, line) {
  const place = formatPlace(file, line);
  if (file && line && sourceText.get(file)?.has(line)) return link("source", { file, line }, place);
  return el("span", { title: file ?? undefined }, place);
}

/** @param {View} shown */
function drawTabs(shown) {
  refill(byId("tabs"));
  for (const { id, title, beginsGroup } of views) {
    if (beginsGroup) byId("tabs").append(el("div"));
    byId("tabs").lastElementChild?.append(
      el("a", { href: `#${id}`, "aria-current": id === shown.id && "page" }, title),
    );
  }
}

function drawView() {
  const { view, settings } = currentRoute();
  drawTabs(view);
  hideTooltip();
  tableNames.clear();
  refill(byId("view"), view.draw(settings));
}
