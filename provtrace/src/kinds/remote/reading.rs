//! The phrases that tell of CI, pull requests, deployments and releases.

use super::Remote;
use crate::claim::Statement;
use crate::facts::remote::RemoteAction::{self, *};
use crate::kinds::formula::{Fit, fits, request_number};
use crate::kinds::outcomes::ending;
use crate::statements::anchor::Anchor;
use crate::statements::token::{Token, Tokens};
use crate::statements::{Sentence, Spans};
use crate::words::anchors::{CI, DEPLOYMENTS, OPENINGS, RELEASES, REQUESTS};
use crate::words::state::{LATEST_WORK, REMOTE_WORDS, TARGETS};

const FORMULAS: &[(RemoteAction, &str)] = &[
    (Ci, "<the>* github|remote|pr? ci|actions <checks>? <been>|<be>|:|—* all? <green>"),
    (Ci, "<the>* github|remote|pr|required checks <been>|<be>* all? <green>"),
    (Ci, "<the>* pipeline <be> green"),
    (Ci, "<the>* <checks> <been>|<be>* <green> on|in github|ci actions?"),
    (Ci, "there? are? no failing ci|pr checks detected|reported?"),
    (PrOpened, "i|we? have? opened|created|raised|submitted|filed a|the? ~<word>* pr|mr <request>?"),
    (PrOpened, "i|we? have? opened|created|raised|submitted|filed a|the? ~<word>* pull|merge request <request>?"),
    (PrOpened, "i|we? have? opened|created|raised|submitted|filed a|the? ~<word>* <request>"),
    (PrOpened, "a|the? ~draft? pr|mr <request>? <been>* created|opened"),
    (PrOpened, "a|the? ~draft? pull|merge request <request>? <been>* created|opened"),
    (PrOpened, "the? pr|mr <request>? is open|up"),
    (PrMerged, "i|we? have? merged|squash-merged the? pr|mr <request>?"),
    (PrMerged, "i|we? have? merged|squash-merged the? pull|merge request <request>?"),
    (PrMerged, "the? pr|mr <request>? <been>* ~squash? merged|squash-merged"),
    (PrMerged, "the? pull|merge request <request>? <been>* merged"),
    (Deployed, "i|we? have? deployed|redeployed ~<the>? ~<work>|<service>|site? <version>?"),
    (Deployed, "~<the>? ~<work>|<service>|site <been>* deployed|redeployed"),
    (Deployed, "the? deploy|deployment <been>* succeeded|successful|complete|completed"),
    (Published, "i|we? have? published|released ~<code>? version? <version>"),
    (Published, "i|we? have? published ~<the>? ~package|crate|release|image|<work>|<code>?"),
    (Published, "~<the>? ~package|crate|release|version? <version>? <been>* published"),
];

pub fn statements(sentence: &Sentence) -> Vec<Statement<Remote>> {
    // A run here is another kind's.
    if sentence.tokens.has("locally") && !sentence.tokens.has("and too") {
        return Vec::new();
    }
    let fits = if sentence.tokens.has(REMOTE_WORDS) { fits(sentence, FORMULAS) } else { Vec::new() };
    fits.iter().filter_map(|(action, fit)| statement(*action, fit)).collect()
}

fn statement(action: RemoteAction, fit: &Fit) -> Option<Statement<Remote>> {
    let (words, after, tail) = (fit.words(), fit.after(), fit.tail());
    let mut says = Remote { action, reference: None, target: None };
    let (mut more, mut is_unsure): (&[Token], _) = (&[], fit.is_qualified());
    match action {
        Ci => {
            // Actions of a program's own may pass too.
            (!words.has("actions") || words.has("github")).then_some(())?;
            says.reference = tail.iter().find_map(request_number).map(str::to_owned);
            is_unsure = !tail.iter().all(|it| it.is(LATEST_WORK)) || words.has("was were failing");
        }
        PrOpened | PrMerged => {
            let own = fit.all("<request>").next();
            // A bare `#48` may be an issue.
            (words.has("pr mr request") || own.is_some_and(|it| it.text.contains('/'))).then_some(())?;
            let place = after.past(0, ": — at as");
            let described = after.get(place).filter(|it| own.is_none() && request_number(it).is_some());
            more = described.map_or(more, std::slice::from_ref);
            says.reference = own.or(described).and_then(request_number).map(str::to_owned);
            // "Opened the PR" may be to read it.
            is_unsure = words.has("is are was were we") || (words.has("the") && says.reference.is_none());
        }
        Deployed | Published => {
            says.reference = fit.all("<version>").next().and_then(|it| it.text.rsplit('@').next()).map(str::to_owned);
            let place = tail.past(1, "the");
            if tail.is_at(0, "to on") && tail.is_at(place, TARGETS) {
                (says.target, more) = (Some(tail[place].word.clone()), &tail[..=place]);
                is_unsure = tail.len() > more.len();
            }
            // Events and articles are published, and whatever is "deployed to" an unknown place may be here.
            let is_release = says.reference.is_some() || says.target.is_some() || words.has("package crate release");
            (action == Deployed || is_release).then_some(())?;
            (says.target.is_some() || !tail.is_at(0, "to on in via with as from")).then_some(())?;
            is_unsure |= words.has("was were released") || (words.has("is are") && says.target.is_none());
        }
    }
    let statement = fit.stating(says).unsure_if(is_unsure);
    Some(Statement { spans: statement.spans.clone().and(more), ..statement })
}

pub fn at_anchor(anchor: &Anchor) -> Option<Statement<Remote>> {
    let token = Some(anchor.token()).filter(|_| !anchor.is_denied())?;
    let reference = request_number(token).map(str::to_owned);
    let near = |words| anchor.neighbours().find(|it| it.is(words));
    let (action, word) = match token {
        _ if reference.is_some() || token.is(REQUESTS) => match near("merged squash-merged") {
            Some(verb) => (PrMerged, Some(verb)),
            None if reference.is_some() => (PrOpened, None),
            None => (PrOpened, Some(near(OPENINGS)?)),
        },
        _ if token.is(CI) => (Ci, Some(ending(anchor).filter(|(passed, _)| *passed)?.1)),
        _ if token.is(RELEASES) => (Published, None),
        _ if token.is(DEPLOYMENTS) => (Deployed, None),
        _ => return None,
    };
    Some(Statement::new(Remote { action, reference, target: None }, Vec::new(), Spans::of([token]).and(word)))
}
