//! Loads the probes and drains the ring. The only privileged part.
