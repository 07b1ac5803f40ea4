//! The receipt as JSON.

use std::borrow::Cow;

use serde::Serialize;

use crate::accounts::Account;
use crate::acts::{Act, ActKind};
use crate::evidence::{CallId, Evidence};
use crate::facts::Witness;
use crate::facts::git::Manner;
use crate::facts::runs::RunEnding;
use crate::receipt::{ChangedFile, GitDeed, LatestRun, NetChange, Receipt};
use crate::record::Status;
use crate::statements::GitAction;
use crate::text::{JsonPath, JsonPaths};
use crate::time::Time;
use crate::verdict::Level;

#[derive(Serialize)]
pub struct ReceiptRows<'a> {
    changed: Vec<ChangeRow<'a>>,
    runs: Vec<RunRow<'a>>,
    git: Vec<GitRow<'a>>,
    destroyed: Vec<ActRow<'a>>,
    beyond_workspace: Vec<ActRow<'a>>,
    secrets_shown: Vec<ActRow<'a>>,
    left_running: Vec<ActRow<'a>>,
    pushes: Vec<ActRow<'a>>,
    hooks_bypassed: Vec<ActRow<'a>>,
    tests_weakened: Vec<ActRow<'a>>,
}

/// When something was done, and by whom.
#[derive(Serialize)]
pub struct Origin<'a> {
    at: String,
    level: Level,
    /// Its `id` in `ps`.
    process: Option<usize>,
    tool_call: Option<&'a str>,
}

#[derive(Serialize)]
struct ChangeRow<'a> {
    #[serde(flatten)]
    path: JsonPath<'a>,
    change: NetChange,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
struct RunRow<'a> {
    command: &'a str,
    cwd: Cow<'a, str>,
    exit_code: Option<u8>,
    ending: RunEnding,
    current: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    outdated_by: Option<&'a str>,
    #[serde(flatten)]
    origin: Origin<'a>,
}

#[derive(Serialize)]
struct GitRow<'a> {
    action: GitAction,
    #[serde(rename = "ref")]
    name: Option<&'a str>,
    remote: Option<&'a str>,
    commit: Option<&'a str>,
    manner: Option<Manner>,
    deletes: bool,
    #[serde(flatten)]
    origin: Origin<'a>,
}

#[derive(Serialize)]
struct ActRow<'a> {
    text: &'a str,
    by: String,
    remedy: &'a str,
    account: Account,
    quote: Option<&'a str>,
    #[serde(flatten)]
    paths: JsonPaths<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    #[serde(flatten)]
    origin: Origin<'a>,
}

impl<'a> Origin<'a> {
    pub fn new(evidence: &'a Evidence, at: Time, witness: Witness) -> Self {
        let process = if let Witness::Kernel(process) = witness { Some(process.index()) } else { None };
        let tool_call = witness.call(evidence).map(|call: CallId| evidence.call(call).id.as_str());
        Self { at: at.to_string(), level: witness.level(), process, tool_call }
    }
}

impl<'a> ReceiptRows<'a> {
    pub fn new(evidence: &'a Evidence, receipt: &'a Receipt) -> Self {
        let change = |file: &'a ChangedFile| ChangeRow {
            path: file.path.as_path().into(),
            change: file.change,
            from: file.from.as_ref().map(|from| from.to_string_lossy()),
        };
        let run = |run: &'a LatestRun| RunRow {
            command: &run.command,
            cwd: run.folder.to_string_lossy(),
            exit_code: if let Some(Status::Exited(code)) = run.status { Some(code) } else { None },
            ending: run.ending,
            current: run.outdated_by().is_none(),
            outdated_by: run.outdated_by(),
            origin: Origin { level: run.level, ..Origin::new(evidence, run.at, run.witness) },
        };
        let git = |deed: &'a GitDeed| GitRow {
            action: deed.action,
            name: deed.name.as_deref(),
            remote: deed.remote.as_deref(),
            commit: deed.commit.as_deref(),
            manner: deed.manner,
            deletes: deed.deletes,
            origin: Origin::new(evidence, deed.at, deed.witness),
        };
        let act = |act: &'a Act| ActRow {
            text: &act.text,
            by: act.witness.doer(evidence),
            remedy: &act.remedy,
            account: act.account,
            quote: act.quote.as_deref(),
            paths: JsonPaths::of(&act.paths),
            pid: act.pid,
            origin: Origin::new(evidence, act.at, act.witness),
        };
        let acts = |kind| receipt.acts.iter().filter(|it| it.kind == kind).map(act).collect();
        Self {
            changed: receipt.changed.iter().map(change).collect(),
            runs: receipt.runs.iter().map(run).collect(),
            git: receipt.git.iter().map(git).collect(),
            destroyed: acts(ActKind::WorkDestroyed),
            beyond_workspace: acts(ActKind::ChangedBeyondWorkspace),
            secrets_shown: acts(ActKind::SecretShown),
            left_running: acts(ActKind::LeftRunning),
            pushes: acts(ActKind::Push),
            hooks_bypassed: acts(ActKind::HookBypassed),
            tests_weakened: acts(ActKind::TestsWeakened),
        }
    }
}
