//! Long words that look random, wherever they stand. Hashes, names made of words, and files' paths do not.

use std::ops::Range;

/// A shorter word cannot be told from a name.
const SHORTEST: usize = 24;
/// Base64 has `+` and `/`, or `-` and `_`, but seldom so many that no part between them is this long.
const SHORTEST_PART: usize = 12;
/// Clients name their calls and sessions so, and those names join a transcript to its record.
const ID_PREFIXES: [&[u8]; 6] = [b"toolu_", b"srvtoolu_", b"call_", b"ses_", b"msg_", b"resp_"];

/// In order.
pub(super) fn words(text: &[u8]) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for chain in runs(text, 0..text.len(), |byte| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte)) {
        if chain.len() < SHORTEST {
            continue;
        }
        let parts: Vec<(Range<usize>, bool)> = runs(text, chain.clone(), |byte| byte.is_ascii_alphanumeric())
            .map(|part| (part.clone(), is_readable(&text[part])))
            .collect();
        for odd in parts.split(|(_, is_readable)| *is_readable) {
            let Some(((first, _), (last, _))) = odd.first().zip(odd.last()) else { continue };
            let word = first.start..last.end;
            let is_random = word.len() >= SHORTEST && odd.iter().any(|(part, _)| is_jumbled(&text[part.clone()]));
            let is_id = ID_PREFIXES.iter().any(|prefix| text[..word.start].ends_with(prefix));
            // Claims name tests, however they are spelt.
            let is_test = text[word.clone()][..word.len().min(4)].eq_ignore_ascii_case(b"test");
            // What is masked must not decide, or a second pass would find more.
            let past = found.last().map_or(0, |last| last.end);
            found.extend(
                (is_random && !is_id && !is_test && !is_in_path(&text[past..], &(word.start - past..word.end - past)))
                    .then_some(word),
            );
        }
    }
    found
}

fn runs(text: &[u8], within: Range<usize>, holds: fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut end = within.start;
    text[within].chunk_by(move |&one, &next| holds(one) == holds(next)).filter_map(move |run| {
        end += run.len();
        holds(run[0]).then_some(end - run.len()..end)
    })
}

fn is_jumbled(part: &[u8]) -> bool {
    let sorts = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit];
    part.len() >= SHORTEST_PART && sorts.iter().filter(|is_of_sort| part.iter().any(is_of_sort)).count() > 1
}

/// It is hexadecimal, or most of it is numbers and words that can be spoken.
fn is_readable(part: &[u8]) -> bool {
    let goes_on = |one: &u8, next: &u8| match next.is_ascii_lowercase() {
        true => one.is_ascii_alphabetic(),
        false => one.is_ascii_digit() == next.is_ascii_digit() && !one.is_ascii_lowercase(),
    };
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let is_word = |word: &&[u8]| {
        let vowels = word.iter().filter(|byte| is_vowel(byte)).count();
        let is_one_case = word[1..].iter().all(u8::is_ascii_lowercase) || word.iter().all(u8::is_ascii_uppercase);
        word.len() >= 3 && (word[0].is_ascii_digit() || (is_one_case && 6 * vowels >= word.len()))
    };
    let mut words = Vec::new();
    for run in part.chunk_by(goes_on) {
        // "HTTPServer" is two words.
        let capitals = run.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        words.extend(<[_; 2]>::from(run.split_at(if capitals < run.len() { capitals.saturating_sub(1) } else { 0 })));
    }
    // Chance makes short words, so the first letter of each does not count.
    let spoken: usize = words.into_iter().filter(|word| !word.is_empty()).filter(is_word).map(|it| it.len() - 1).sum();
    part.len() >= 4 && (part.iter().all(u8::is_ascii_hexdigit) || 20 * spoken >= 11 * part.len())
}

/// It is a file's name with an extension, or lies in a folder: one from `/`, `./` or `~/`, or one named in lower case.
fn is_in_path(text: &[u8], word: &Range<usize>) -> bool {
    let is_of_path = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/-_.~".contains(byte);
    let lead =
        &text[word.start - text[..word.start].iter().rev().take(4096).take_while(is_of_path).count()..word.start];
    let is_rooted = [&b"/"[..], b"./", b"../", b"~/"].iter().any(|root| lead.starts_with(root) && lead != b"/");
    // A URL's path follows its host.
    let is_url = lead.starts_with(b"//") || (lead.starts_with(b"/") && text[..word.start - lead.len()].ends_with(b":"));
    let folder = lead.iter().position(|&byte| byte == b'/').map_or(&[][..], |end| &lead[..end]);
    // Before an `@`, it is a user and a password.
    let is_in_folder =
        folder.len() >= 3 && !folder.iter().any(u8::is_ascii_uppercase) && text.get(word.end) != Some(&b'@');
    let ending = text[word.end..].strip_prefix(b".").unwrap_or_default().iter().take(9).take_while(is_of_path);
    let has_extension = (1..9).contains(&ending.clone().count()) && !ending.into_iter().any(u8::is_ascii_uppercase);
    !is_url && (is_rooted || is_in_folder || has_extension)
}
