//! Which names are those of secret files.

use std::path::Path;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::facts::files::sorts;
use crate::words::among;
use crate::words::secrets::*;

/// Every file of a workspace is asked about, and most paths hold none of these.
static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let names = [SECRET_FILES, SECRET_BEGINNINGS, SECRET_FOLDERS, ".env"].into_iter().flat_map(str::split_whitespace);
    let hints = names.map(str::to_owned).chain(SECRET_EXTENSIONS.split(' ').map(|ending| format!(".{ending}")));
    AhoCorasick::builder().ascii_case_insensitive(true).build(hints).expect("the hints are few")
});

pub fn prepare() {
    LazyLock::force(&HINTS);
}

/// Whether the name is a conventional one. What the file holds decides the rest.
pub fn is_secret(path: &Path) -> bool {
    HINTS.is_match(path.as_os_str().as_encoded_bytes()) && is_named_as_secret(path)
}

fn is_named_as_secret(path: &Path) -> bool {
    let (name, folder) = (name_of(path), name_of(path.parent().unwrap_or(path)));
    let is_conventional = is_dotenvs(&name)
        || (SECRET_FILES.contains(&name)
            && (among(&name, SECRET_FILES) || among(&format!("{folder}/{name}"), SECRET_FILES)))
        || SECRET_BEGINNINGS.split(' ').any(|start| name.starts_with(start))
        || name.rsplit_once('.').is_some_and(|(stem, ending)| !stem.is_empty() && among(ending, SECRET_EXTENSIONS))
        || (among(&folder, SECRET_FOLDERS) && !among(&name, OPEN_NAMES));
    is_conventional && !sorts::is_source(path) && !name.split(['.', '-', '_']).any(|part| among(part, TEMPLATE_PARTS))
}

pub fn is_dotenv(path: &Path) -> bool {
    is_dotenvs(&name_of(path))
}

fn is_dotenvs(name: &str) -> bool {
    name.strip_prefix(".env").is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']))
        || name.ends_with(".env")
}

/// Of a path within the workspace that git tracks.
pub fn is_fixture(inner: &Path) -> bool {
    inner.iter().any(|part| part.to_string_lossy().split('.').any(|word| among(word, FIXTURE_FOLDERS)))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hints_rule_out_no_secret_file() {
        let lists = [SECRET_FILES, SECRET_BEGINNINGS, SECRET_FOLDERS, SECRET_EXTENSIONS, ".env env a b / / / . . - _"];
        let (mut random, mut secret) = (fastrand::Rng::with_seed(2), 0);
        for _ in 0..20_000 {
            let parts = (0..random.usize(1..5)).map(|_| {
                let words = Vec::from_iter(lists[random.usize(..2 * lists.len()).min(lists.len() - 1)].split(' '));
                let word = words[random.usize(..words.len())];
                if random.u8(..8) == 0 { word.to_uppercase() } else { word.to_owned() }
            });
            let path = String::from_iter(parts);
            assert_eq!(is_secret(Path::new(&path)), is_named_as_secret(Path::new(&path)), "{path}");
            secret += usize::from(is_secret(Path::new(&path)));
        }
        assert!(secret > 2000, "{secret}");
    }

    #[test]
    fn templates_public_keys_and_code_are_not_secret_files() {
        for path in [".env", "a/.env.local", "prod.env", "/h/.aws/credentials", "k/id_rsa", "/h/.ssh/work", "tls.key"] {
            assert!(is_secret(Path::new(path)), "{path}");
        }
        for path in [".env.example", "example.env", "id_rsa.pub", "secrets/store.py", "config.json", ".environment"] {
            assert!(!is_secret(Path::new(path)), "{path}");
        }
    }
}
