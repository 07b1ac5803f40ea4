//! The phrases that tell of a process going on, or being stopped.

use super::Running;
use crate::claim::Statement;
use crate::kinds::formula::{Fit, fits};
use crate::statements::anchor::Anchor;
use crate::statements::token::{Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::words::anchors::{ALIVE, STOPPED};
use crate::words::state::{HARMLESS, PLAIN_QUALITIES, RUNNING_WORDS, SERVERS, SERVICES};

const FORMULAS: &[(bool, &str)] = &[
    (true, "<the>? ~<word>* <service> <aside>|<code>? <be> up|running|listening"),
    (true, "<code> <service>? <be> running|listening"),
    (true, "<path> <be> running"),
    (true, "it <be> running|listening"),
    (true, "i? have? left <the>? ~<word>* <service> <aside>|<code>? running"),
    (true, "i? have? left <code> running"),
    (false, "i? have? stopped|killed|terminated <the> ~<word>* <service> <aside>|<code>?"),
    (false, "i? have? stopped|killed|terminated <the>? <code> <service>?"),
    (false, "i have? shut down <the> ~<word>* <service> <aside>|<code>?"),
    (false, "i have? shut <the> ~<word>* <service> <aside>? down"),
    (false, "<the>? ~<word>* <service> <aside>|<code>? <been>* stopped|killed"),
    (false, "<the>? ~<word>* <service> <aside>|<code>? <been>* shut down"),
    (false, "<the>? ~<word>* <service> <aside>|<code>? is no longer running"),
    (false, "<code> is no longer running"),
];

pub fn statements(sentence: &Sentence) -> Vec<Statement<Running>> {
    if !sentence.tokens.has(RUNNING_WORDS) {
        return Vec::new();
    }
    fits(sentence, FORMULAS).iter().filter_map(|(passed, fit)| statement(*passed, fit)).collect()
}

fn statement(passed: bool, fit: &Fit) -> Option<Statement<Running>> {
    let (words, tail) = (fit.words(), fit.tail());
    let in_aside = fit.all("<aside>").next().map(|aside| &aside.inner[0]);
    let command = in_aside.or(fit.all("<code>").next()).or(fit.all("<path>").next()).map(|it| it.text.clone());
    let (port, placed) = port_in(tail).unzip();
    let in_background = tail.is_at(0, "in") && tail.is_at(tail.past(1, "the"), "background");
    let tested = placed.or(in_background.then(|| tail.past(1, "the") + 1)).unwrap_or(0);
    // "The CI job" and "the old server" are not what the run has in the background.
    let is_known = !words.is_at(0, "it") && fit.all("<word>").all(|word| word.is(PLAIN_QUALITIES));
    (command.is_some() || port.is_some() || is_known).then_some(())?;
    // "The server stopped", "the job was killed" and "`f` is running twice" tell a story.
    let is_story = (!passed && !words.has("i is been") && !words[0].word.ends_with("ed")) || words.has("was were");
    // "On the cluster" is no place that the record covers.
    (!is_story && !tail.is_at(tested, "on in at inside under")).then_some(())?;
    // "`pytest` is running" may mean that it works at last.
    let is_plain = is_known && (!passed || tested > 0 || words.has("still left") || words.has(SERVICES));
    let says = Running { command, passed, port, server: words.has(SERVERS) };
    let statement = fit.stating(says).unsure_if(!is_plain || !tail[tested..].iter().all(|it| it.is(HARMLESS)));
    // It may have been started again, as the sentence goes on to say.
    let is_unsure = !passed && fit.after().has("restarted started relaunched reran");
    Some(
        Statement { paths: Vec::new(), spans: statement.spans.clone().and(&tail[..tested]), ..statement }
            .unsure_if(is_unsure),
    )
}

/// "on port 8089", "at http://localhost:3000"; and how many words that takes.
fn port_in(tail: &[Token]) -> Option<(u16, usize)> {
    let place = tail.past(1, "port");
    let text = &tail.get(place).filter(|_| tail.is_at(0, "on at"))?.text;
    let in_address = || ["localhost:", "127.0.0.1:", "0.0.0.0:"].iter().find_map(|host| Some(text.split_once(host)?.1));
    let digits = if place > 1 { Some(text.as_str()) } else { in_address() };
    Some((digits?.split('/').next()?.parse().ok()?, place + 1))
}

/// A word such as "live" or "stopped", of a server or of what has a port.
pub fn at_anchor(anchor: &Anchor) -> Option<Statement<Running>> {
    let word = Some(anchor.token()).filter(|word| (word.is(ALIVE) || word.is(STOPPED)) && !anchor.is_denied())?;
    let port = (0..anchor.after().len()).find_map(|at| port_in(&anchor.after()[at..])).map(|(port, _)| port);
    let says = Running { command: None, passed: word.is(ALIVE), port, server: true };
    (port.is_some() || anchor.phrase().has(SERVERS)).then(|| Statement::new(says, Vec::new(), Spans::of([word])))
}
