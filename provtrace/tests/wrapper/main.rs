//! `run`, `enable`, `list` and `doctor`, through the real binary: as root, through real sudo, and on a real terminal.

mod attaching;
mod damage;
mod doctor;
mod elevators;
mod enabling;
mod faults;
mod hostile;
mod identity;
mod lineage;
mod manners;
mod policy;
mod privilege;
mod receipt;
mod records;
mod resident;
mod signals;
mod stage;
mod tampering;
mod terminal;
mod trials;
mod unprivileged;
