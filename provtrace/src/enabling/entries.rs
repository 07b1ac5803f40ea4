//! Our entries in a file of settings. Its layout and comments stay as they are.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstNode, CstRootNode};
use jsonc_parser::json;

use super::command::MARK;

fn parse(text: &str) -> Result<CstRootNode> {
    // What no client would read is no more readable for our adding to it.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options).context("it is not JSON")
}

pub fn with(text: &str, events: [&str; 2], command: &str, timeout: u32) -> Result<String> {
    let root = parse(text)?;
    let settings = root.object_value_or_create().context("it is not a JSON object")?;
    let hooks = settings.object_value_or_create("hooks").context("its `hooks` is not an object")?;
    for event in events {
        let groups =
            hooks.array_value_or_create(event).with_context(|| format!("its `hooks.{event}` is not a list"))?;
        groups.append(json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]}));
    }
    Ok(root.to_string())
}

/// Whatever held nothing but our entries goes with them.
pub fn without(text: &str) -> Result<String> {
    let root = parse(text)?;
    let Some(section) = root.object_value().and_then(|settings| settings.get("hooks")) else { return Ok(text.into()) };
    let events = section.object_value().map(|hooks| hooks.properties()).unwrap_or_default();
    let emptied: Vec<_> = events.iter().filter(|event| event.array_value().is_some_and(clear_groups)).collect();
    if !events.is_empty() && emptied.len() == events.len() {
        section.remove();
    } else {
        emptied.into_iter().for_each(|event| event.clone().remove());
    }
    Ok(root.to_string())
}

fn clear_groups(groups: CstArray) -> bool {
    let is_ours = |hook: &CstNode| {
        hook.to_serde_value().is_some_and(|hook| hook["command"].as_str().is_some_and(|line| line.contains(MARK)))
    };
    let hooks_of = |group: &CstNode| group.as_object()?.array_value("hooks");
    remove_from(&groups, |group| hooks_of(group).is_some_and(|hooks| remove_from(&hooks, is_ours)))
}

/// Returns whether that emptied the list.
fn remove_from(list: &CstArray, goes: impl Fn(&CstNode) -> bool) -> bool {
    let (going, staying): (Vec<_>, Vec<_>) = list.elements().into_iter().partition(goes);
    let is_emptied = staying.is_empty() && !going.is_empty();
    going.into_iter().for_each(CstNode::remove);
    is_emptied
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const HOOK: &str = "'/my \"bin\"/provtrace' hook --enabled || exit 1";

    fn added(text: &str) -> String {
        with(text, ["SessionStart", "Stop"], HOOK, 30).unwrap()
    }

    #[test]
    fn adding_and_removing_leave_any_settings_as_they_were() {
        let mut random = fastrand::Rng::with_seed(14);
        let theirs = json!({"matcher": "", "hooks": [{"type": "command", "command": "provtrace hook"}]});
        for _ in 0..200 {
            let mut settings = json!({});
            for key in ["env", "model"].into_iter().filter(|_| random.bool()) {
                settings[key] = json!({"A": "é \" \\"});
            }
            for event in ["PreToolUse", "SessionStart", "Stop"] {
                if random.bool() {
                    settings["hooks"][event] = vec![theirs.clone(); random.usize(1..3)].into();
                }
            }
            let text = if random.bool() { format!("{settings:#}\n") } else { settings.to_string() };
            let text = text.replace('\n', random.choice(["\n", "\r\n", " // note\n"]).unwrap());
            let value = |text: &str| parse(text).unwrap().to_serde_value().unwrap();
            let enabled = added(&text);
            let last = |event: &str| value(&enabled)["hooks"][event].as_array().unwrap().last().unwrap().clone();
            assert_eq!([last("SessionStart"), last("Stop")].map(|it| it["hooks"][0]["command"].clone()), [HOOK; 2]);
            assert_eq!(enabled.matches("// note").count(), text.matches("// note").count());
            assert_eq!(value(&without(&enabled).unwrap()), settings, "{enabled}");
            assert_eq!(without(&text).unwrap(), text);
        }
    }

    #[test]
    fn a_hook_that_the_user_put_beside_ours_stays() {
        let hooks = json!([{"type": "command", "command": HOOK}, {"type": "command", "command": "mine"}]);
        let left = without(&json!({"hooks": {"Stop": [{"hooks": hooks}]}}).to_string()).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&left).unwrap(), json!({"hooks": {"Stop": [{"hooks": [hooks[1]]}]}}));
    }

    #[test]
    fn settings_of_another_shape_are_refused() {
        for text in ["[]", "{\"a\": 1", "{\"a\": 1 \"b\": 2}", "{\"hooks\": []}", "{\"hooks\": {\"Stop\": {}}}"] {
            assert!(with(text, ["SessionStart", "Stop"], HOOK, 30).is_err(), "{text}");
        }
    }
}
