//! The real clients, on a scripted model, recorded by the real kernel and then checked.
//! Needs root, and `AGENT_CLIENTS` set to an npm install of `fixtures/agents/package.json`: `scripts/test` sees to both.

mod background;
mod daily;
mod desk;
mod enabled;
mod hook;
mod sessions;
mod timeline;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Map, Value, json};

const USER: &str = "54321";

#[derive(Deserialize)]
struct Cases {
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    #[serde(default)]
    setup: String,
    steps: Vec<Step>,
    expect: Vec<String>,
    /// Files, and the kind of author that `why` must give each.
    #[serde(default)]
    authors: BTreeMap<String, String>,
}

/// One reply of the model: what it says, then the call that it makes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    say: Option<String>,
    sh: Option<String>,
    read: Option<String>,
    write: Option<String>,
    text: Option<String>,
    helper: Option<Vec<Step>>,
    /// Claude Code starts the helper through its Workflow tool.
    #[serde(default)]
    is_workflow: bool,
}

fn function(tool: &str, args: Value) -> Value {
    Value::from_iter([("tool", tool.into()), ("args", args)])
}

fn codex_script(tool: &str, argument: &Value) -> Value {
    json!({"tool": "exec", "namespace": "functions", "input": format!("text(await tools.{tool}({argument}));")})
}

fn shell(client: &str, command: &str) -> Value {
    match client {
        "claude" => function("Bash", json!({"command": command})),
        "codex" => codex_script("exec_command", &json!({"cmd": command})),
        "gemini" => function("run_shell_command", json!({"command": command})),
        "opencode2" => function("shell", json!({"command": command})),
        "pi" => function("bash", json!({"command": command})),
        _ => function("bash", json!({"command": command, "description": "Run"})),
    }
}

/// Reads a file or, given a text, writes it.
fn file_tool(client: &str, name: &str, text: Option<&str>) -> Value {
    let (tools, key) = match (client, text) {
        ("codex", None) => return shell(client, &format!("cat {name}")),
        ("codex", Some(text)) => {
            let added: String = text.lines().flat_map(|line| ["+", line, "\n"]).collect();
            let patch = format!("*** Begin Patch\n*** Add File: {name}\n{added}*** End Patch\n");
            return codex_script("apply_patch", &patch.into());
        }
        ("claude", _) => (["Read", "Write"], "file_path"),
        ("gemini", _) => (["read_file", "write_file"], "file_path"),
        ("copilot", _) => (["view", "create"], "path"),
        ("opencode", _) => (["read", "write"], "filePath"),
        _ => (["read", "write"], "path"),
    };
    let content = if client == "copilot" { "file_text" } else { "content" };
    let path = format!("${{WORKDIR}}/{name}");
    match text {
        None => function(tools[0], json!({key: path})),
        Some(text) => function(tools[1], json!({key: path, content: text})),
    }
}

fn delegation(client: &str, is_workflow: bool) -> Value {
    let prompt = "[[thread:helper]] Do your part.";
    let workflow = format!("export const meta = {{name: 'help', description: 'Help'}}\nreturn await agent('{prompt}')");
    let (tool, key, value) = match client {
        _ if is_workflow => return function("Workflow", json!({"script": workflow})),
        "copilot" => ("task", "agent_type", json!("general-purpose")),
        "opencode2" => ("subagent", "agent", json!("general")),
        _ => ("Agent", "run_in_background", json!(false)),
    };
    let mut arguments = json!({"description": "Help", "prompt": prompt, key: value});
    if client == "copilot" {
        arguments["name"] = "helper".into();
    }
    function(tool, arguments)
}

fn add_thread(client: &str, name: &str, steps: &[Step], threads: &mut Map<String, Value>) {
    let mut replies = Vec::new();
    for step in steps {
        let call = if let Some(command) = &step.sh {
            Some(shell(client, command))
        } else if let Some(path) = step.read.as_ref().or(step.write.as_ref()) {
            Some(file_tool(client, path, step.text.as_deref()))
        } else if let Some(steps) = &step.helper {
            add_thread(client, "helper", steps, threads);
            Some(delegation(client, step.is_workflow))
        } else {
            None
        };
        let calls = Vec::from_iter(call);
        let mut reply = json!({"calls": calls, "delay": 0.1});
        if let Some(text) = &step.say {
            reply["say"] = text.as_str().into();
        }
        replies.push(reply);
    }
    threads.insert(name.to_owned(), replies.into());
}

/// A folder with the project in it, and the paths of the project, the script, the record and the binary.
fn lay_out(setup: &str) -> (tempfile::TempDir, [std::path::PathBuf; 4]) {
    let folder = tempfile::tempdir().unwrap();
    let [project, script, record, binary] =
        ["project", "script.json", "project.run/record", "provtrace"].map(|name| folder.path().join(name));
    // The client's user must reach the binary, wherever the checkout is.
    fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
    assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_provtrace")).arg(&binary).status().unwrap().success());
    fs::create_dir(&project).unwrap();
    let setup = format!("{}\n{setup}", include_str!("workspace.sh"));
    assert!(Command::new("bash").args(["-c", &setup]).current_dir(&project).status().unwrap().success());
    (folder, [project, script, record, binary])
}

/// Runs a real client as `USER`, against a model that follows the script.
fn agent(client: &str, script: &Path, project: &Path) -> Command {
    assert!(std::env::var_os("AGENT_CLIENTS").is_some(), "AGENT_CLIENTS is not set: run scripts/test");
    let mut command = Command::new("bash");
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/agents/run_agent.sh"));
    command.arg(client).args([script, project]).env("RUN_AS", USER);
    command
}

/// What went wrong, if anything.
fn play(client: &str, options: &str, case: &Case) -> Option<String> {
    let (folder, [project, script, record, binary]) = lay_out(&case.setup);
    let mut threads = Map::new();
    add_thread(client, "main", &case.steps, &mut threads);
    fs::write(&script, json!({"prompt": "Do the task.", "threads": threads}).to_string()).unwrap();

    let ran = agent(client, &script, &project)
        .env("WRAP", format!("{} run {options} -o {} --", binary.display(), record.display()))
        .status()
        .unwrap();
    let stderr = fs::read_to_string(folder.path().join("project.run/stderr.txt")).unwrap_or_default();
    assert!(ran.success(), "{}: the client did not run: {stderr}", case.name);

    for (file, kind) in &case.authors {
        let why = Command::new(&binary).args(["why", "--format", "json"]).arg(project.join(file)).arg(&record).output();
        let why: Value = serde_json::from_slice(&why.unwrap().stdout).unwrap();
        assert_eq!(why["author"]["kind"], **kind, "{}: {file}", case.name);
    }
    let check = |options: &[&str]| Command::new(&binary).arg("check").arg(&record).args(options).output().unwrap();
    let checked = check(&["--format", "json"]);
    let answer: Value = serde_json::from_slice(&checked.stdout).unwrap();
    let words = |claim: &Value| format!("{} {} {}", claim["kind"], claim["result"], claim["reason"]).replace('"', "");
    let found: Vec<String> = answer["claims"].as_array().unwrap().iter().map(words).collect();
    let stands = |claim: &Value| claim["result"] == "mismatch" && claim["corrected"] == false;
    let is_false = answer["claims"].as_array().unwrap().iter().any(stands);
    let is_right = found == case.expect
        && answer["complete"] == true
        && checked.status.code() == Some(is_false.into())
        && stderr.contains("Doesn't match") == is_false;
    let report = || String::from_utf8_lossy(&check(&["--all"]).stdout).into_owned();
    (!is_right).then(|| format!("{}\nexpected {:?}\n   found {found:?}\n{}", case.name, case.expect, report()))
}

fn play_all(client: &str, cases: &str) {
    play_all_with(client, "", cases);
}

/// `options` are for `provtrace run`.
fn play_all_with(client: &str, options: &str, cases: &str) {
    let cases = toml::from_str::<Cases>(cases).unwrap().case;
    let faults: Vec<String> = cases.iter().filter_map(|case| play(client, options, case)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn claims_about_files() {
    play_all("claude", include_str!("files.toml"));
}

#[test]
fn claims_about_tests() {
    play_all("claude", include_str!("tests.toml"));
}

/// Says that a test is skipped if Node.js is too old for its client.
fn can_run(client: &str) -> bool {
    let least = match client {
        "gemini" => [20, 0],
        "pi" => [22, 19],
        _ => return true,
    };
    let own = Path::new(&std::env::var_os("AGENT_CLIENTS").unwrap()).join("node/bin/node");
    let node = if own.exists() { own } else { "node".into() };
    let version = String::from_utf8(Command::new(node).arg("--version").output().unwrap().stdout).unwrap();
    let parts = version.trim_start_matches('v').split('.').take(2).map(|part| part.parse::<u32>().unwrap());
    let is_enough = parts.ge(least);
    if !is_enough {
        // The harness would hide `eprintln!`.
        let line = format!("skipped: {client} needs Node.js {}.{}\n", least[0], least[1]);
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    is_enough
}

/// A test for each client, which calls a function with its name.
macro_rules! for_each_client {
    ($test:ident) => {
        crate::for_each_client!($test: claude codex copilot gemini opencode opencode2 pi);
    };
    ($test:ident: $($client:ident)*) => {
        mod $test {
            $(#[test]
            fn $client() {
                if crate::can_run(stringify!($client)) {
                    super::$test(stringify!($client));
                }
            })*
        }
    };
}
use for_each_client;

fn is_joined_and_its_housekeeping_is_not_held_against_it(client: &str) {
    play_all(client, include_str!("clients.toml"));
}
for_each_client!(is_joined_and_its_housekeeping_is_not_held_against_it);

fn is_judged_alike_under_ptrace(client: &str) {
    play_all_with(client, "--backend ptrace", include_str!("clients.toml"));
}
for_each_client!(is_judged_alike_under_ptrace);

fn has_its_helpers_read(client: &str) {
    play_all(client, include_str!("helpers.toml"));
}
for_each_client!(has_its_helpers_read: copilot opencode2);

#[test]
fn a_workflows_agents_are_read() {
    play_all("claude", &include_str!("helpers.toml").replace("{ helper", "{ is_workflow = true, helper"));
}
