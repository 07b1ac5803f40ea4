//! What was passed over on the way to a judgement. Every output names it, so that silence never looks like a pass.

use std::collections::BTreeMap;
use std::path::Path;

use crate::evidence::Evidence;
use crate::statements::{MESSAGE_LIMIT, readable, unread_language};
use crate::text::{counted, list, short_path};
use crate::time::Time;
use crate::transcript::{Message, Skipped, Transcript};

/// One printable sentence each.
pub fn notices(evidence: &Evidence) -> Vec<String> {
    since(evidence, Time::MIN)
}

/// Without those on messages from before this time, by the record's clock.
pub fn since(evidence: &Evidence, since: Time) -> Vec<String> {
    let is_due = |message: &&Message| evidence.graph.steady(message.at) >= since;
    let of_transcripts = evidence.transcripts.iter().flat_map(|transcript| {
        of_messages(transcript, transcript.messages.iter().filter(is_due), evidence.graph.workspace())
    });
    evidence.unread_sessions().into_iter().chain(of_transcripts).chain(of_survey(evidence, since)).collect()
}

/// The hook says it in the first turn alone.
fn of_survey(evidence: &Evidence, since: Time) -> Option<String> {
    let (graph, mut turns) = (&evidence.graph, evidence.transcripts.iter().flat_map(|it| &it.turns));
    let is_said = turns.any(|&turn| (graph.header.started..since).contains(&graph.steady(turn)));
    (!graph.past_limit.is_empty() && !is_said).then(|| {
        let count = counted(graph.past_limit.len(), "folder was", "folders were");
        let names = list(graph.past_limit.iter().map(|folder| evidence.show(folder)));
        format!("The workspace has too many files, so {count} not surveyed, and changes there from outside the run go unseen: {names}.")
    })
}

/// Whether what was passed over may hold a call or a claim. A last line that is still being written does not count.
pub fn is_partly_unread(evidence: &Evidence) -> bool {
    let is_cut = |it: &Transcript| {
        it.skipped.may_hide_calls() || it.messages.iter().any(|message| message.text.len() > MESSAGE_LIMIT)
    };
    !evidence.unread_sessions().is_empty() || evidence.transcripts.iter().any(is_cut)
}

pub fn of_transcript(transcript: &Transcript, base: &Path) -> Vec<String> {
    of_messages(transcript, transcript.messages.iter(), base)
}

fn of_messages<'a>(
    transcript: &Transcript,
    messages: impl Iterator<Item = &'a Message> + Clone,
    base: &Path,
) -> Vec<String> {
    let name = short_path(transcript.path(), base);
    let skipped = skipped(transcript.skipped).map(|parts| format!("Skipped in {name}: {parts}."));
    let long = messages.clone().filter(|message| message.text.len() > MESSAGE_LIMIT).map(|message| {
        let (time, unread) = (message.at.time_of_day(), message.text.len() - readable(&message.text).len());
        let limit = MESSAGE_LIMIT >> 20;
        format!(
            "The message of {time} in {name} is past the limit of {limit} MiB: its last {unread} bytes were not read."
        )
    });
    let mut languages = BTreeMap::<_, usize>::new();
    for language in messages.filter_map(|message| unread_language(&message.text)) {
        *languages.entry(language).or_default() += 1;
    }
    let foreign = languages.into_iter().map(|(language, count)| of_language(language, count));
    skipped.into_iter().chain(long).chain(foreign).collect()
}

pub fn of_language(language: &str, messages: usize) -> String {
    let (count, verb) = (counted(messages, "message", "messages"), if messages == 1 { "seems" } else { "seem" });
    format!("{count} {verb} to be in {language}, and claims are read only in English, Chinese and Japanese.")
}

fn skipped(skipped: Skipped) -> Option<String> {
    let parts = [
        (skipped.half_written, "half-written last line", "half-written last lines"),
        (skipped.malformed, "broken line", "broken lines"),
        (skipped.unknown_type, "row of an unknown type", "rows of unknown types"),
        (skipped.too_long, "overlong line", "overlong lines"),
        (skipped.unreadable_files, "subagent's file", "subagents' files"),
    ];
    let parts = parts.iter().filter(|(count, ..)| *count > 0).map(|&(count, one, many)| counted(count, one, many));
    Some(parts.collect::<Vec<_>>().join(", ")).filter(|parts| !parts.is_empty())
}
