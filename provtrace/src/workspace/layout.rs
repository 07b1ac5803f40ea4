//! Where a workspace begins, and which of its parts are caches.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Folders that tools fill for themselves. Names that people also give to their own work (`build`, `out`,
/// `target`, `dist`) are not here: such a folder is a cache only if it says so with a `CACHEDIR.TAG`.
const CACHE_FOLDERS: &[&str] = &[
    ".git",
    ".hg",
    ".jj",
    ".svn",
    ".angular",
    ".cache",
    ".ccache",
    ".dart_tool",
    ".eggs",
    ".gradle",
    ".hypothesis",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".nyc_output",
    ".parcel-cache",
    ".pnpm-store",
    ".pytest_cache",
    ".ruff_cache",
    ".sass-cache",
    ".stack-work",
    ".svelte-kit",
    ".terraform",
    ".tox",
    ".turbo",
    ".venv",
    ".vite",
    ".zig-cache",
    "CMakeFiles",
    "__pycache__",
    "node_modules",
    "site-packages",
];
const CACHE_FILES: &[&str] = &[".DS_Store", ".coverage", ".eslintcache", ".stylelintcache", "CACHEDIR.TAG"];
const CACHE_EXTENSIONS: &[&str] = &["d", "gcda", "gcno", "pyc", "pyo", "tsbuildinfo"];

/// The git top level of `cwd`, else `cwd`, with links resolved.
pub fn root(cwd: &Path) -> PathBuf {
    let cwd = cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned());
    cwd.ancestors().find(|folder| super::git::folder_of(folder).is_some()).unwrap_or(&cwd).to_owned()
}

/// Whether the file at this workspace-relative path is a cache or lies in one, going by names alone.
pub fn is_cache(path: &Path) -> bool {
    path.iter().any(is_cache_folder)
        || path.file_name().is_some_and(|name| is_among(name, CACHE_FILES))
        || path.extension().is_some_and(|extension| is_among(extension, CACHE_EXTENSIONS))
}

/// Whether a folder of this name is a cache. `conf.d` is not, though a file of that name would be.
pub fn is_cache_folder(name: &OsStr) -> bool {
    is_among(name, CACHE_FOLDERS) || name.as_bytes().ends_with(b".egg-info")
}

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn caches_are_known_by_name() {
        for path in [".git/index", "a/__pycache__/m.pyc", "web/node_modules/x/y.js", "main.d", "p.egg-info/PKG-INFO"] {
            assert!(is_cache(Path::new(path)), "{path}");
        }
        for path in [".env", "out/a.csv", "conf.d/site.conf", ".gitignore", "types.d.ts", "target/plan.md"] {
            assert!(!is_cache(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn the_root_is_the_nearest_real_repository() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        for folder in ["repo/.git", "repo/a/.git", "repo/a/b", "repo/linked/c", "plain"] {
            fs::create_dir_all(top.join(folder)).unwrap();
        }
        fs::write(top.join("repo/.git/HEAD"), "ref: refs/heads/main\n").unwrap();
        fs::write(top.join("repo/linked/.git"), "gitdir: ../.git\r\n").unwrap();
        assert_eq!(root(&top.join("repo/a/b")), top.join("repo"));
        assert_eq!(root(&top.join("repo/linked/c")), top.join("repo/linked"));
        assert_eq!(root(&top.join("plain")), top.join("plain"));
    }
}
