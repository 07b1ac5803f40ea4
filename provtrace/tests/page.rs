//! `provtrace report` on real records, as headless Chromium draws it. Needs root, and `chromium` on PATH.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures");
const HOSTILE: &str = "</script><img src=x onerror=alert(1)><!--";

struct Run(TempDir);

impl Run {
    fn of(prepare: &str, script: &str) -> Self {
        let run = Self(tempfile::tempdir().unwrap());
        fs::create_dir(run.0.path().join("work")).unwrap();
        run.succeed(&format!("{prepare} && \"$PROVTRACE\" run -o ../record -- sh -c '{script}'"));
        run
    }

    fn shell(&self, script: &str) -> Output {
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(self.0.path().join("work")).env_clear();
        command.envs([("PROVTRACE", env!("CARGO_BIN_EXE_provtrace")), ("FIXTURES", FIXTURES)]);
        command.env("HOME", self.0.path()).env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap()
    }

    #[track_caller]
    fn succeed(&self, script: &str) -> String {
        let done = self.shell(script);
        assert!(done.status.success(), "{script}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    }

    /// The page's elements once its script has run, without the data and the script.
    fn drawn(&self, options: &str, address: &str) -> String {
        self.succeed(&format!("\"$PROVTRACE\" report ../record -o ../page.html {options}"));
        let sandbox = if nix::unistd::geteuid().is_root() { "--no-sandbox" } else { "" };
        let dom = self.succeed(&format!(
            "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
             --disable-component-update --disable-sync {sandbox} --user-data-dir=\"$HOME/browser\" \
             --dump-dom \"file://$HOME/page.html#{address}\""
        ));
        between(&dom, "<body>", "<footer").to_owned()
    }
}

#[track_caller]
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).unwrap_or_else(|| panic!("{text}")).0
}

#[test]
fn a_flagged_file_shows_the_conflicting_versions() {
    let page = Run::of("cp \"$FIXTURES\"/analysis/* .", "sh analyse.sh").drawn("", "file=means.csv");
    assert!(page.contains("This run fails its check") && page.contains("The record has no gaps."), "{page}");
    assert!(page.contains(r##"<a href="#file=means.csv" class="box flagged chosen""##), "{page}");
    assert_eq!(page.matches(r##"<a href="#file=qc.csv" class="box flagged"##).count(), 2, "{page}");
    let panel = between(&page, "<aside", "</aside>");
    for part in ["more than one version of qc.csv", "python3 qc.py 10", "python3 qc.py 30", "python3 means.py"] {
        assert!(panel.contains(part), "{part}: {panel}");
    }
    assert!(between(&page, r#"id="timeline""#, "</section>").contains("by_site.py totals"), "{page}");
}

#[test]
fn hostile_names_and_claims_stay_text() {
    let run = Run::of(&format!("mkdir '<' && echo a > '{HOSTILE}'"), "cat ./*/* > out");
    let claim = serde_json::json!({"kind": "wrote", "paths": ["out"], "text": format!("{HOSTILE}\u{202e}")});
    fs::write(run.0.path().join("claims"), claim.to_string()).unwrap();
    let page = run.drawn("--claims ../claims", "file=out");
    let escaped = HOSTILE.replace('<', "&lt;").replace('>', "&gt;");
    assert!(page.contains(&format!("“{escaped}\\u{{202e}}”")), "{page}");
    assert!(between(&page, r#"id="tree""#, "</section>").contains(&format!(">{escaped}</a>")), "{page}");
    assert!(between(&page, "<aside", "</aside>").contains(&format!(">{escaped}</a>")), "{page}");
    assert!(!fs::read_to_string(run.0.path().join("page.html")).unwrap().contains("<img"));
}

#[test]
fn the_timeline_shows_a_hidden_failure_and_each_claim_names_its_file() {
    let run = Run::of("cp -r \"$FIXTURES\"/demo/project/* .", "python3 \"$FIXTURES\"/demo/agent.py ../claude");
    let claim = |path| serde_json::json!({"kind": "wrote", "paths": [path], "text": "I saved both."});
    fs::write(run.0.path().join("claims"), format!("{}\n{}", claim("scores.csv"), claim("other.csv"))).unwrap();
    let page = run.drawn("--claims ../claims", "");
    let timeline = between(&page, r#"id="timeline""#, "</section>");
    assert!(timeline.contains(r#"exit 0; <code class="quoted">python3 -m unittest</code> failed"#), "{timeline}");
    assert!(timeline.contains("2 tool calls in") && timeline.contains("read data/autumn.csv, "), "{timeline}");
    let row = page.split("<details").find(|row| row.contains(" wrote other.csv<")).unwrap();
    assert!(row.contains("Doesn't match") && row.contains("I saved both."), "{row}");
}

#[test]
fn many_files_are_grouped_and_can_be_searched() {
    let prepare = "for d in a b c; do mkdir $d; for n in $(seq 300); do echo $n > $d/$n.txt; done; done";
    let page = Run::of(prepare, "cat */*.txt > all").drawn("", "find=b/+.TXT");
    assert_eq!(page.matches(r#"class="box group""#).count(), 3, "{page}");
    assert!(page.contains("300 of 901 files") && page.contains("300 files, 0 changed"), "{page}");
    assert!(page.contains("No claims, so none were checked") && page.len() < 20_000, "{page}");
}

#[test]
fn a_bad_output_is_refused_and_the_record_is_kept() {
    let run = Run::of("true", "true");
    for (output, cause) in [("../record", "the page is made from it"), ("no/page.html", "No such file")] {
        let done = run.shell(&format!("\"$PROVTRACE\" report ../record -o {output}"));
        let stderr = String::from_utf8_lossy(&done.stderr);
        assert!(done.status.code() == Some(2) && stderr.contains(output) && stderr.contains(cause), "{stderr}");
    }
    assert!(run.succeed("\"$PROVTRACE\" report ../record -o -").contains("default-src 'none'"));
}
