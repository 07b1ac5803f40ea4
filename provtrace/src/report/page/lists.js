// The timeline, the files and the gaps.

/** Up to this many files are listed without folders. */
const FLAT_LIMIT = 50;

/** @param {Timeline} timeline @returns {void} */
function showTimeline({ rows, totals, omitted }) {
  const first = rows[0]?.start ?? 0;
  const last = rows.reduce((latest, row) => Math.max(latest, row.end ?? row.start), first + 0.001);
  const share = (/** @type {number} */ seconds) => `${(100 * seconds) / (last - first)}%`;
  const list = paged(rows, (row) => {
    const bar = html("span", `bar ${row.failed ? "failed" : row.kind}`);
    Object.assign(bar.style, { marginLeft: share(row.start - first), width: share((row.end ?? last) - row.start) });
    const took = row.end === null ? "" : `${(row.end - row.start).toFixed(2)} s`;
    return html(
      "div",
      "row event",
      html("span", "dim", `${row.start.toFixed(2)} s`),
      html("span", "", html("span", "dim", `${row.subagent ? "↳ " : ""}${row.kind} `), html("code", "", row.text)),
      html("span", row.failed ? "mismatch" : "dim", prose(row.outcome)),
      html("span", "span", html("span", "dim", took), html("span", "track", bar)),
    );
  });
  // It scrolls, so the keyboard must be able to stop on it.
  Object.assign(list, { tabIndex: 0, role: "group", ariaLabel: "Calls and programs, in order" });
  byId("timeline").append(html("p", "dim", totals.join(" ")), list);
  if (omitted) byId("timeline").append(html("p", "warning", `${counted(omitted, "row")} left out: see provtrace ps.`));
}

/** @param {FileRow} row @returns {string} */
function accessOf([, access, change]) {
  const words = access.filter((word) => word !== "opened" || access.length === 1).join(", ");
  return (words || "changed outside the run") + (change === "same" ? " (same bytes as before)" : "");
}

/** @param {FileRow} row @returns {HTMLElement} */
function drawFile(row) {
  return html("div", "row file", link(address("file", row[0]), row[0]), html("span", "dim", accessOf(row)));
}

/** @param {FileRow[]} rows @param {number} skip The length of the folder that they share. @returns {HTMLElement} */
function drawFolder(rows, skip) {
  if (rows.length <= FLAT_LIMIT) return paged(rows, drawFile);
  /** @type {Map<string, FileRow[]>} */
  const entries = new Map();
  for (const row of rows) {
    const key = row[0].slice(0, row[0].indexOf("/", skip) + 1 || undefined);
    if (!entries.get(key)?.push(row)) entries.set(key, [row]);
  }
  const sorted = [...entries].sort((one, other) => Number(other[1].length > 1) - Number(one[1].length > 1));
  return paged(sorted, ([folder, inside]) => {
    if (inside.length === 1) return drawFile(inside[0]);
    if (!folder.endsWith("/")) return paged(inside, drawFile);
    const changed = inside.filter((row) => row[2] !== "none" && row[2] !== "same").length;
    const tally = html("span", "dim", `${counted(inside.length, "file")}, ${changed.toLocaleString("en")} changed`);
    return opening([html("b", "", folder), tally], () => html("div", "body", drawFolder(inside, folder.length)));
  });
}

/** @param {FileRow[]} files @param {string} query @returns {void} */
function showFiles(files, query) {
  const words = query.toLowerCase().split(" ").filter(Boolean);
  const rows = files.filter(([name]) => words.every((word) => name.toLowerCase().includes(word)));
  const share = words.length ? `${rows.length.toLocaleString("en")} of ` : "";
  byId("found").textContent = `${share}${counted(files.length, "file")} touched in the workspace`;
  byId("tree").replaceChildren(drawFolder(rows, 0));
}

/** @param {Gap[]} gaps @returns {void} */
function showGaps(gaps) {
  const words = gaps.length ? "The record is incomplete, so what it lacks proves nothing." : "The record has no gaps.";
  const list = paged(gaps, ({ text, count, from }) => {
    const when = html("span", "dim", `${count === 1 ? "" : `${counted(count, "time")}, from `}${moment(from)}`);
    return html("div", "row file", prose(text), when);
  });
  byId("gaps").append(html("p", gaps.length ? "warning" : "dim", words), list);
}
