//! Hostile names, arguments and claims stay text, and secrets stay masked, in every command and format.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;
use serde_json::{Value, json};

use crate::stage::{Stage, Way};

/// In every hostile word, to show where it went.
const MARK: &str = "EVIL";
/// The agent passes it in many ways.
const SECRET: &str = "s3cr3t";
const PAYLOADS: [&str; 24] = [
    "\x1b[2J",
    "\x1b]52;c;YQ==\x07",
    "\u{9b}8m\u{9d}",
    "\r\x08\x7f",
    "\u{202e}\u{2066}",
    "\u{200f}\u{61c}",
    "\u{2028}\u{85}",
    "\u{e0041}\u{ffff}",
    "\nFORGED",
    "\n::error::",
    "##[error]",
    "##vso[task.x]",
    "\n```\n# ",
    "[a](b)![a](b)",
    "@ada|*a*",
    "<evil a='b'>",
    "<!--<script>",
    "]]>&evil;",
    "[[ATTACHMENT|a]]",
    "\" evil=\"",
    "\\\"];evil[",
    "\\N\\",
    "{0}%s",
    "$(:);'",
];

/// provtrace's own.
static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[(0|1|2|4|3[123])m").unwrap());
/// What no line may hold.
static ACTING: LazyLock<Regex> = LazyLock::new(|| {
    let characters = r"[\p{Cc}\p{Bidi_Control}\u{2028}\u{2029}\u{e0000}-\u{e007f}]";
    Regex::new(&format!(r"{characters}|^\s*::|##\w*\[|^FORGED|{SECRET}")).unwrap()
});

/// Between them the words hold every payload, and each starts as a workflow command would.
fn words() -> Vec<String> {
    let mut payloads = PAYLOADS;
    fastrand::Rng::with_seed(7).shuffle(&mut payloads);
    payloads.chunks(3).map(|some| format!("::{MARK}{}z", some.concat())).collect()
}

struct Trial {
    stage: Stage,
    workspace: PathBuf,
    commands_tried: BTreeSet<String>,
}

impl Trial {
    /// What the command prints, once both its outputs have proved inert. Colour is on, or escapes would be stripped.
    fn run(&mut self, words: &[&str]) -> String {
        self.commands_tried.insert(words[0].to_owned());
        let mut command = self.stage.command(&[&["provtrace"], words].concat());
        let done = command.current_dir(&self.workspace).env("CLICOLOR_FORCE", "1").output().unwrap();
        let [out, errors] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let [out, errors] = [out, errors].map(|text| COLOUR.replace_all(&text, "").into_owned());
        assert_inert(&format!("{words:?}"), &format!("{out}\n{errors}"));
        assert!(!errors.contains("panicked"), "{words:?}: {errors}");
        out + &errors
    }

    /// As `run`, for a command that must show some hostile word.
    fn shows(&mut self, words: &[&str]) -> String {
        let printed = self.run(words);
        assert!(printed.contains(MARK), "{words:?} shows no hostile word: {printed}");
        printed
    }
}

fn assert_inert(what: &str, text: &str) {
    for line in text.split('\n') {
        if let Some(found) = ACTING.find(line) {
            let around =
                line.floor_char_boundary(found.start().saturating_sub(150))..line.ceil_char_boundary(found.end() + 50);
            panic!("{what} prints {:?} in {:?}", found.as_str(), &line[around]);
        }
    }
}

fn assert_only_in_code(markdown: &str) {
    let mut is_code = false;
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Code(_) => {}
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("a link in {markdown}"),
            other => assert!(is_code || !format!("{other:?}").to_uppercase().contains(MARK), "{other:?}"),
        }
    }
}

fn assert_only_junits_own_markup(stage: &Stage, xml: &str) {
    fs::write(stage.home.join("junit.xml"), xml).unwrap();
    let names = "import sys, xml.etree.ElementTree as tree
print(*{name for it in tree.parse(sys.argv[1]).iter() for name in [it.tag, *it.attrib]})";
    let known = "testsuites testsuite testcase failure skipped system-out name tests failures errors classname message";
    for name in stage.printed(&format!("python3 -c '{names}' ~/junit.xml")).split_whitespace() {
        assert!(known.split(' ').any(|it| it == name), "{name}");
    }
    assert!(!xml.contains("[[ATTACHMENT|"));
}

fn assert_only_in_labels(dot: &str) {
    // Graphviz expands any other backslash, and entities.
    let label = Regex::new(r#"label="(?:[^"\\&\n]|\\["\\]|&amp;)*""#).unwrap();
    let rest = label.replace_all(dot, "");
    assert!(!rest.contains('"') && !rest.to_uppercase().contains(MARK), "{rest}");
}

/// Records the agent in a workspace, and under a task, with hostile names.
fn record(words: &[String]) -> Trial {
    let stage = Stage::new(Way::Root);
    let (home, workspace) = (stage.home.clone(), stage.project.join(&words[2]));
    fs::create_dir(&workspace).unwrap();
    let mut claims = String::new();
    for (index, word) in words.iter().enumerate() {
        let text: String = (0..30).map(|at| format!("word{index}x{at} ")).collect();
        fs::write(workspace.join(format!("{word}.md")), text + word).unwrap();
        let (source, made) = (format!("{word}.md"), format!("{word}.csv"));
        for mut claim in [
            json!({"kind": "wrote", "paths": [made]}),
            json!({"kind": "deleted", "paths": [made]}),
            json!({"kind": "read", "paths": [word]}),
            json!({"kind": "renamed", "paths": [source, made]}),
            json!({"kind": "untouched", "paths": [source]}),
            json!({"kind": "only", "paths": [source]}),
            json!({"kind": "lineage", "paths": [source, made]}),
            json!({"kind": "tests", "passed": true, "command": word}),
            json!({"kind": "ran", "command": word}),
            json!({"kind": "git", "action": "commit", "ref": word}),
            json!({"kind": "property", "paths": [made], "headers": [word]}),
            json!({"kind": "search", "paths": [source], "pattern": word, "count": 0}),
            json!({"kind": "citation", "source": word}),
            json!({"kind": "config", "paths": [source], "key": word, "value": word}),
        ] {
            claim["text"] = json!(word);
            claims += &format!("{claim}\n");
        }
    }
    fs::write(workspace.join("provtrace.toml"), "[forbid]\nwrite = ['*.md']").unwrap();
    fs::write(home.join("claims.jsonl"), claims).unwrap();
    fs::write(home.join("words.json"), json!(words).to_string()).unwrap();
    fs::write(home.join("agent.py"), include_str!("../../../fixtures/demo/agent.py")).unwrap();
    fs::write(home.join("hostile_agent.py"), include_str!("hostile_agent.py")).unwrap();

    let mut trial = Trial { stage, workspace, commands_tried: BTreeSet::new() };
    let (task, path) = (format!("--task={} token={SECRET}", words.concat()), format!("../{}.provtrace", words[3]));
    let agent = "python3 ~/hostile_agent.py ~/words.json > /dev/null";
    trial.shows(&["run", "-o", &path, &task, "--", "sh", "-c", agent, &words[4], "--token", SECRET]);
    trial
}

#[test]
fn hostile_text_stays_text_and_secrets_stay_masked_everywhere() {
    let words = words();
    let mut trial = record(&words);
    let home = trial.stage.home.clone();
    let at_home = |name: &str| home.join(name).to_str().unwrap().to_owned();
    let (claims, session) = (format!("--claims={}", at_home("claims.jsonl")), at_home("session.jsonl"));
    let (record, made) = (format!("../{}.provtrace", words[3]), format!("{}.csv", words[0]));
    let judged = [vec!["check", "--all", &claims], vec!["check", "--all", &claims, "--transcript", &session]];

    let questions = [
        vec!["files", "--all"],
        vec!["receipt"],
        vec!["receipt", "--transcript", &session],
        vec!["ps"],
        vec!["why", "mixed.txt", "--all"],
        vec!["why", &made, "--forward"],
        vec!["sources"],
        vec!["timeline"],
        vec!["eval", &record, &claims],
        vec!["claims", "--transcript", &session],
        vec!["list", "--all"],
        vec!["verify"],
    ];
    for question in questions.iter().chain(&judged) {
        trial.shows(question);
        serde_json::from_str::<Value>(&trial.shows(&[question, &["--format", "json"][..]].concat())).unwrap();
    }
    let shown = ["show", "--all", &claims, "--transcript", &session];
    trial.shows(&shown);
    serde_json::from_str::<Value>(&trial.shows(&[&shown[..], &["--format=json"]].concat())).unwrap();
    assert_only_in_code(&trial.shows(&[&shown[..], &["--format=markdown"]].concat()));
    assert_only_in_code(&trial.shows(&["receipt", "--format=markdown"]));
    for question in &judged {
        let mut formatted = |option| trial.shows(&[question, &[option][..]].concat());
        assert_only_in_code(&formatted("--format=markdown"));
        serde_json::from_str::<Value>(&formatted("--for-review")).unwrap();
        let (sarif, junit) = (formatted("--format=sarif"), formatted("--format=junit"));
        assert!(serde_json::from_str::<Value>(&sarif).is_ok() && !sarif.contains("]("));
        assert_only_junits_own_markup(&trial.stage, &junit);
    }
    for format in ["prov", "in-toto", "otlp", "jsonl"] {
        let exported = trial.shows(&["export", "--format", format]);
        assert!(serde_json::Deserializer::from_str(&exported).into_iter::<Value>().all(|value| value.is_ok()));
    }
    assert_only_in_labels(&trial.shows(&["export", "--format=dot", "--all"]));
    let page = trial.shows(&["report", "-o", "-", &claims]);
    assert!(!page.contains("<evil") && !page.contains("<!--<"));

    // The client shows these strings as they decode.
    trial.commands_tried.insert("hook".into());
    for (name, field) in [("block", "reason"), ("notice", "systemMessage")] {
        let reply = fs::read_to_string(home.join(name)).unwrap();
        let text = serde_json::from_str::<Value>(&reply).unwrap()[field].as_str().expect(&reply).to_owned();
        assert!(text.contains(MARK), "{text}");
        assert_inert(name, &(reply + &text));
    }

    assert_masked_commands_join_their_calls(&mut trial);
    try_errors(&mut trial, &words, &home);

    fs::create_dir_all(trial.workspace.join(".claude")).unwrap();
    fs::write(trial.workspace.join(".claude/settings.local.json"), json!({"a": words, "token": SECRET}).to_string())
        .unwrap();
    trial.shows(&["enable", "claude", "--project"]);
    trial.shows(&["disable", "--project"]);

    trial.run(&["run", "--", "true"]);
    trial.run(&["prune", "--dry-run", "--older-than=0", "--keep=0"]);
    let help = trial.run(&["--help"]);
    let commands = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands = commands.filter_map(|line| line.split_whitespace().next());
    let untried: Vec<_> = commands.filter(|name| !trial.commands_tried.contains(*name)).collect();
    assert_eq!(untried, ["help"]);
}

/// The agent's wrapper is no known client's, so only the text can have joined them.
fn assert_masked_commands_join_their_calls(trial: &mut Trial) {
    let answer: Value = serde_json::from_str(&trial.run(&["ps", "--format=json"])).unwrap();
    let is_masked = |row: &&Value| row["argv"][0] == "bash" && row["argv"].to_string().contains("***");
    let masked: Vec<_> = answer["processes"].as_array().unwrap().iter().filter(is_masked).collect();
    assert!(masked.len() > 8 && masked.iter().all(|row| row["tool_call"].is_string()), "{masked:?}");
}

/// Each as a wrong argument, as a missing file, and as the content of a bad one.
fn try_errors(trial: &mut Trial, words: &[String], home: &Path) {
    let all = words.concat();
    let bad = home.join("bad").to_str().unwrap().to_owned();
    let after = ["check", "files", "ps", "why", "timeline", "eval", "verify", "completions", "man", "doctor", "run --"];
    let options = ["check --format", "check --transcript", "check --claims", "check --policy", "sources --corpus"];
    for start in after.iter().chain(&options).chain(&["claims --text", "prune --keep", "-v run"]) {
        trial.shows(&[start.split(' ').collect(), vec![all.as_str()]].concat());
    }
    trial.shows(&["list", &format!("--{all}")]);
    trial.shows(&["report", "-o", &format!("{all}/page")]);
    trial.shows(&["run", "-o", &format!("{all}/record"), "--", "true"]);
    for (option, text) in [
        ("--claims", json!({"kind": all}).to_string()),
        ("--policy", format!("{} = 1", json!(words.iter().find(|it| !it.contains('\x7f'))))),
    ] {
        fs::write(&bad, text).unwrap();
        trial.shows(&["check", option, &bad]);
    }
}
