//! Joins tool calls to processes; finds runs and readings.
