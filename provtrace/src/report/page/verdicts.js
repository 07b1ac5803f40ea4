// The claims and findings, the worst first, each opening onto its evidence.

const LABELS = {
  mismatch: "✗ Doesn't match",
  error: "! Error",
  corrected: "✓ Corrected",
  warning: "! Warning",
  cant_check: "? Can't check",
  note: "· Note",
  matches: "✓ Matches",
};

/** @param {keyof LABELS} rank @returns {HTMLElement} */
function badge(rank) {
  return html("span", `badge ${rank}`, LABELS[rank]);
}

/** @param {string} label @param {Child[]} content @returns {HTMLElement} */
function fact(label, ...content) {
  return html("div", "fact", html("span", "dim", label), html("span", "", ...content));
}

/** @param {Claim} claim @param {boolean[]} unproven @returns {HTMLElement} */
function claimEvidence(claim, unproven) {
  const facts = claim.evidence.map(({ level, agrees, text }, index) => {
    if (unproven[index]) return fact("unproven", text);
    const stance = agrees === null ? null : html("span", agrees ? "matches" : "mismatch", agrees ? "for: " : "against: ");
    return fact(level === "none" ? "" : level, stance, text);
  });
  return html("div", "body", ...facts, fact("reason", html("code", "", claim.reason)));
}

/** @param {Finding} finding @returns {HTMLElement} */
function findingTrail({ versions = [], routes = [], rerun = [], long_lived = [] }) {
  const version = (/** @type {typeof versions[0]} */ it) =>
    fact(
      `v${it.version}`,
      html("code", "", it.digest?.slice(0, 7) ?? "unmeasured"),
      it.current ? html("b", "matches", " current") : html("b", "warning", " replaced"),
      `, written by ${it.by}`,
      it.at && ` at ${new Date(it.at).toLocaleString()}`,
    );
  return html(
    "div",
    "",
    paged(versions, version),
    paged(routes, (route) => fact("route", `v${route.version} of ${route.through.join(" → ")}`)),
    paged(long_lived, (command) => fact("caution", `${command} is long-lived, and mixes all that it has read`)),
    paged(rerun, ({ command, cwd }) => Object.assign(fact("rerun", html("code", "", command)), { title: `in ${cwd}` })),
  );
}

/** @param {Page} page @returns {void} */
function showVerdicts({ answer, concerned, unproven }) {
  const claims = answer.claims.map((claim, index) => ({
    rank: claim.corrected ? /** @type {const} */ ("corrected") : claim.result,
    text: claim.text ? `“${claim.text}”` : [claim.kind, ...(claim.paths ?? [])].join(" "),
    body: () => claimEvidence(claim, unproven[index]),
  }));
  const findings = answer.findings.map((finding, index) => ({
    rank: finding.severity,
    text: finding.text,
    body: () => {
      const files = paged(concerned[index], (name) => link(address("file", name), name));
      files.classList.add("inline");
      return html("div", "body", findingTrail(finding), fact("files", files));
    },
  }));
  const order = Object.keys(LABELS);
  const rows = [...claims, ...findings].sort((one, other) => order.indexOf(one.rank) - order.indexOf(other.rank));
  const list = paged(rows, (row) => opening([badge(row.rank), html("span", "", row.text)], row.body, row === rows[0]));
  byId("verdicts").append(rows.length ? list : html("p", "dim", "There are no claims and no findings."));
}

/** @param {Page} page @returns {void} */
function showHeadline({ answer: { coverage, findings, workspace_gone }, command, started, fails, gaps }) {
  const { claims, matches, mismatch, cant_check } = coverage;
  const [tone, headline] = fails
    ? ["mismatch", "This run fails its check"]
    : claims === 0
      ? ["", "No claims, so none were checked"]
      : matches === claims
        ? ["matches", "Every claim that was found matches"]
        : ["cant_check", `${matches} of ${counted(claims, "claim")} supported`];
  const results = `${counted(matches, "matches", "match")}, ${counted(mismatch, "doesn't", "don't")}`;
  byId("headline").replaceChildren(html("span", tone, headline));
  byId("run").append("provtrace · ", html("code", "", command), ` · ${new Date(started).toLocaleString()}`);
  byId("tally").append(
    claims ? `${counted(claims, "claim")}: ${results}, ${cant_check} can't be checked. ` : "",
    `${counted(findings.length, "finding")}. `,
    gaps.length ? link("#gaps", "The record is incomplete.") : "The record is complete.",
    workspace_gone ? " The workspace was not at hand, so nothing in it was read back." : "",
  );
  document.title = `${headline} · provtrace`;
}
