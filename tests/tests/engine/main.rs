//! The solvers, the filter and the batches, mostly on the small shipped models.

mod absolute;
mod allocation;
mod batches;
mod control;
mod derivatives;
mod events;
mod filter;
mod gradients;
mod jit;
mod learning;
mod outside_benchmarks;
mod papers;
mod properties;
mod shortcuts;
mod simulation;
mod snapshots;
mod state;
mod strides;
mod study;
mod tables;
