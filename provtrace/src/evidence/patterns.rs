//! The path patterns of a policy.

use std::path::Path;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Deserializer};

/// A glob is parsed by recursion, so its braces must not nest without end.
pub(super) fn within_limit(glob: &str) -> Result<&str, String> {
    const MOST_BRACES: usize = 64;
    let is_within = glob.matches('{').count() <= MOST_BRACES;
    is_within.then_some(glob).ok_or_else(|| format!("a pattern has more `{{` than the limit of {MOST_BRACES}"))
}

/// `None` for a glob that is invalid or too large, where `compile_matcher` would panic.
pub fn glob_matcher(glob: &str, stops_at_slash: bool) -> Option<GlobSet> {
    GlobSet::new([GlobBuilder::new(within_limit(glob).ok()?).literal_separator(stops_at_slash).build().ok()?]).ok()
}

/// Patterns for paths. One that matches a folder matches all that is in it.
#[derive(Clone, Default)]
pub struct Patterns {
    in_workspace: GlobSet,
    in_home: GlobSet,
    absolute: GlobSet,
}

enum Base {
    Workspace,
    Home,
    Root,
}

/// One pattern, checked where it is written so that an error has its line.
struct Pattern(Base, Glob);

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let written = String::deserialize(input)?;
        let (base, glob) = match written.trim_end_matches('/') {
            "" => return Err(serde::de::Error::custom("a pattern must name something")),
            text if text.starts_with('!') || text.split('/').any(|part| part == "..") => {
                return Err(serde::de::Error::custom("a pattern can have no `!` in front, and no `..`"));
            }
            text if text.starts_with('/') => (Base::Root, text.to_owned()),
            "~" => (Base::Home, "*".to_owned()),
            text if text.starts_with("~/") => (Base::Home, text[2..].to_owned()),
            "." => (Base::Workspace, "*".to_owned()),
            text if text.contains('/') => (Base::Workspace, text.trim_start_matches("./").to_owned()),
            name => (Base::Workspace, format!("**/{name}")),
        };
        GlobBuilder::new(within_limit(&glob).map_err(serde::de::Error::custom)?)
            .literal_separator(true)
            .build()
            .map(|glob| Self(base, glob))
            .map_err(serde::de::Error::custom)
    }
}

impl<'de> Deserialize<'de> for Patterns {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut sets = [(); 3].map(|()| GlobSetBuilder::new());
        for Pattern(base, glob) in Vec::deserialize(input)? {
            sets[base as usize].add(glob);
        }
        let [in_workspace, in_home, absolute] = sets.map(|set| set.build().map_err(serde::de::Error::custom));
        Ok(Self { in_workspace: in_workspace?, in_home: in_home?, absolute: absolute? })
    }
}

impl Patterns {
    pub fn is_empty(&self) -> bool {
        self.in_workspace.is_empty() && self.in_home.is_empty() && self.absolute.is_empty()
    }

    pub fn matches(&self, path: &Path, workspace: &Path, home: &Path) -> bool {
        let bases = [(&self.in_workspace, workspace), (&self.in_home, home), (&self.absolute, Path::new(""))];
        bases.into_iter().filter(|(set, _)| !set.is_empty()).any(|(set, base)| {
            let below = path.strip_prefix(base).into_iter().flat_map(Path::ancestors);
            below.filter(|it| !it.as_os_str().is_empty()).any(|it| set.is_match(it))
        })
    }
}
