// The address's fragment names a view and its settings, as in #flame?rank=3, so that links and the
// browser's Back button work.

/** @typedef {{id: string, title: string, draw: (settings: URLSearchParams) => Child[]}} View */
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
 * Records changed settings of the present view, which has already shown them.
 * @param {Settings} changes
 */
function remember(changes) {
  const { view, settings } = currentRoute();
  history.replaceState(null, "", address(view.id, { ...Object.fromEntries(settings), ...changes }));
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

function drawView() {
  const { view, settings } = currentRoute();
  refill(
    byId("tabs"),
    views.map(({ id, title }) =>
      el("a", { href: `#${id}`, "aria-current": id === view.id && "page" }, title),
    ),
  );
  hideTooltip();
  refill(byId("view"), view.draw(settings));
}
