//! What `enable` and `disable` do to a user's files.

use std::fs;

use serde_json::json;

use crate::stage::{Stage, Way, stderr};

const ALL: &str = "claude codex copilot gemini opencode pi";
/// Every name, mode, link and digest but those of provtrace's own state.
const LISTING: &str = r"cd; find . -path ./.local -prune -o -printf '%p %m %l\n' -type f -exec sha256sum {} + | sort";

#[test]
fn enabling_twice_and_disabling_leaves_every_byte_as_it_was() {
    let stage = Stage::new(Way::Refused);
    stage.printed(
        r#"cd; mkdir .claude .gemini dotfiles; ln -s ../dotfiles/claude.json .claude/settings.json
        printf '\xef\xbb\xbf{\r\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "mine"}]}]}\r\n}' > dotfiles/claude.json
        printf '// mine\n{"theme": "dark",}\n' > .gemini/settings.json; chmod 640 .gemini/settings.json"#,
    );
    let before = stage.printed(LISTING);
    for scope in ["", "--project"] {
        let shown = stage.printed(&format!("provtrace enable {ALL} {scope}"));
        assert!(shown.contains("+ ") && shown.contains("hook --enabled") && shown.contains("setcap"), "{shown}");
        let enabled = stage.printed(LISTING);
        let again = stage.ask(&format!("enable {ALL} {scope}"))["clients"].take();
        assert_eq!(Vec::from_iter(again.as_array().unwrap().iter().map(|it| &it["change"])), ["unchanged"; 6]);
        assert!(enabled != before && stage.printed(LISTING) == enabled);
        stage.printed(&format!("provtrace enable {ALL} {scope} --no-gate; provtrace disable {scope}"));
        assert_eq!(stage.printed(LISTING), before, "{scope}");
    }
    assert!(stage.printed("provtrace disable").contains("nothing to disable"));
}

#[test]
fn what_the_user_changed_meanwhile_stays() {
    let stage = Stage::new(Way::Refused);
    stage
        .printed(r#"provtrace enable claude; sed -i '1a "model": "opus",' ~/.claude/settings.json; provtrace disable"#);
    let left = fs::read(stage.home.join(".claude/settings.json")).unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&left).unwrap(), json!({"model": "opus"}));
}

#[test]
fn a_file_that_cannot_be_edited_is_named_and_left_and_the_others_are_done() {
    for (spoil, cause) in [
        ("echo '{\"a\": ' > $f", "not JSON"),
        ("echo '{\"hooks\": []}' > $f", "`hooks`"),
        ("echo {} > $f; chmod 444 $f", "read-only"),
        ("ln -s nowhere $f", "leads nowhere"),
        ("mkfifo $f", "not a regular file"),
    ] {
        let stage = Stage::new(Way::Refused);
        stage.printed(&format!("mkdir ~/.claude; f=~/.claude/settings.json; {spoil}"));
        let (before, done) = (stage.printed(LISTING), stage.shell("provtrace enable claude pi"));
        let said = stderr(&done);
        assert!(done.status.code() == Some(2) && said.contains("settings.json") && said.contains(cause), "{said}");
        assert_eq!(stage.ask("disable pi")["clients"][0]["change"], "removed");
        assert_eq!(stage.printed(LISTING), before);
    }
}

#[test]
fn with_no_names_it_takes_the_clients_that_are_there() {
    let stage = Stage::new(Way::Refused);
    assert!(stderr(&stage.shell("provtrace enable")).contains("no agent client"));
    stage.printed("mkdir ~/.codex; touch ~/.local/bin/pi");
    let clients = stage.ask("enable")["clients"].take();
    assert_eq!(Vec::from_iter(clients.as_array().unwrap().iter().map(|it| &it["client"])), ["codex", "pi"]);
}

#[test]
fn under_sudo_it_edits_the_users_files_as_the_user() {
    let stage = Stage::new(Way::OnlyProvtrace);
    assert!(stage.printed("sudo provtrace enable claude").contains("by way of sudo"));
    assert_eq!(stage.printed("stat -c %U ~/.claude ~/.claude/settings.json"), "tester\ntester\n");
}

#[test]
fn a_hook_whose_binary_has_gone_blocks_nothing() {
    let stage = Stage::new(Way::Refused);
    stage.printed(
        "cp $(command -v provtrace) ~/.local/bin; hash -r; provtrace enable claude; rm ~/.local/bin/provtrace",
    );
    let settings: serde_json::Value =
        serde_json::from_slice(&fs::read(stage.home.join(".claude/settings.json")).unwrap()).unwrap();
    // Only a status of 2 blocks.
    assert_eq!(
        stage.shell(settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap()).status.code(),
        Some(1)
    );
}

#[test]
fn it_says_what_would_keep_the_hook_from_running_once() {
    let stage = Stage::new(Way::Refused);
    let first = stage
        .printed(r#"mkdir ~/.claude; echo '{"disableAllHooks": true}' > ~/.claude/settings.json; provtrace enable"#);
    assert!(first.contains("will not run") && !first.contains("also enabled"), "{first}");
    let second = stage.printed("provtrace enable --project");
    assert!(second.contains("also enabled everywhere") && !second.contains("will not run"), "{second}");
}
