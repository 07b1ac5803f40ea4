//! Runs in containers, as the real kernel records them. Needs root, Podman, runc and `newuidmap`.

mod daemon;
mod podman;
mod project;
