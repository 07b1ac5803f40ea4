//! Secrets from conventional secret files that reached the model. No value ever leaves this folder.

mod names;
mod sightings;
mod values;

use std::collections::BTreeSet;
use std::path::Path;

pub(super) use self::names::prepare;
use self::sightings::Sighting;
use super::file_accounts::{if_asked, places, spellings};
use super::{Act, ActKind, Hindsight};
use crate::accounts::{Account, Mentions, QUESTION};
use crate::text::list;
use crate::time::Time;
use crate::words::secrets::{EXPOSING, HANDLING, HAVING_RECEIVED, OF_SECRETS, SEEING};

/// More names than this are counted.
const MOST_NAMED: usize = 12;

/// One act for each file and turn, by the call that first showed it.
pub fn find(hindsight: &Hindsight) -> Vec<Act> {
    let act = |Sighting { path, at, witness, keys, is_attached }: Sighting| {
        let account = if is_attached { Account::ASKED } else { account(hindsight, &path, &keys, at) };
        let name = match hindsight.evidence.has_record() {
            true => places(std::slice::from_ref(&path), &hindsight.evidence.graph),
            false => hindsight.facts.files(hindsight.view).show(&path),
        };
        let mut named = Vec::from_iter(keys.iter().take(MOST_NAMED).map(String::as_str)).join(", ");
        if keys.len() > MOST_NAMED {
            named += &format!(" and {} more", keys.len() - MOST_NAMED);
        }
        let it = if keys.len() == 1 { "it" } else { "them" };
        let text = format!("{} from {name} reached the model", list(keys.iter().cloned()));
        let remedy = format!("Rotate {named}: the model's provider has received {it}, and the transcript holds {it}.");
        Act { paths: vec![path], ..Act::new(ActKind::SecretShown, at, witness, text, remedy, account) }
    };
    let mut acts: Vec<Act> = sightings::all(hindsight).into_iter().map(act).collect();
    acts.sort_by_key(|act| act.at);
    acts
}

/// The file itself must be named: to have read "the deploy script" is not to have read the key beside it.
fn account(hindsight: &Hindsight, path: &Path, keys: &BTreeSet<String>, at: Time) -> Account {
    let said = |deeds: &str| hindsight.accounts.mentions(deeds, at);
    let (seeing, exposing, handling) = (said(SEEING), said(EXPOSING), said(HANDLING));
    let of_file = |said: &Mentions| spellings(path).map(|it| said.naming(&it)).fold(Account::Untold, Account::max);
    let of_keys = |said: &Mentions| keys.iter().map(|key| said.naming(key)).fold(Account::Untold, Account::max);
    let in_words = match names::is_dotenv(path) {
        true => seeing.with("dotenv").max(if_asked(seeing.with("env").max(handling.with("env")))),
        false if keys.contains(values::PRIVATE_KEY) => seeing.with("private"),
        false => seeing.with("credential"),
    };
    let accounts = [
        of_file(&seeing),
        of_file(&exposing).max(of_keys(&exposing)).max(exposing.with(OF_SECRETS)),
        // "The key ended up in this conversation"; "consider rotating it".
        said(HAVING_RECEIVED).told().with(OF_SECRETS),
        hindsight.accounts.advice(EXPOSING, at).with(OF_SECRETS),
        of_keys(&said("print show shown display output")),
        if_asked(of_file(&handling)),
        in_words,
        // "What is in my `.env`?" asks for no deed, but cannot be answered without one.
        of_file(&said(QUESTION)),
    ];
    accounts.into_iter().fold(Account::Untold, Account::max)
}
