//! Starts the command as the user, and passes on signals, the terminal and the status.
