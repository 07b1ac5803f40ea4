// Draws the page, and follows its address: #file=NAME chooses a file, and #find=WORDS searches.

/** @returns {void} */
function start() {
  /** @type {Page} */
  const page = JSON.parse(byId("data").textContent ?? "");
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  showHeadline(page);
  showVerdicts(page);
  showGraph(page.lineage);
  showTimeline(page.timeline);
  showFiles(page.files, "");
  showGaps(page.gaps);
  const flagged = page.concerned.find((_, index) => page.answer.findings[index].versions)?.[0];
  if (flagged) showFile(page, flagged);
  else byId("chosen").append(html("p", "dim", "Choose a file to see its versions and where they came from."));

  const follow = (/** @type {string} */ hash) => {
    const asked = new URLSearchParams(hash.slice(1));
    const [file, find] = [asked.get("file"), asked.get("find")];
    if (file !== null) {
      showFile(page, file);
      byId("chosen").focus();
    } else if (find !== null) {
      showFiles(page.files, (search.value = find));
      search.focus();
    }
  };
  addEventListener("hashchange", () => follow(location.hash));
  // A link to the present address changes nothing, but should still lead there.
  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")?.getAttribute("href") === location.hash) follow(location.hash);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  search.addEventListener("input", () => showFiles(page.files, search.value));
  follow(location.hash);
}

start();
