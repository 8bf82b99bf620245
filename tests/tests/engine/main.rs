//! The solvers, the filter and the batches, mostly on the small shipped models.

#[path = "../../common/variants.rs"]
mod variants;

mod allocation;
mod batches;
mod control;
mod derivatives;
mod filter;
mod jit;
mod outside_benchmarks;
mod papers;
mod properties;
mod shortcuts;
mod simulation;
mod snapshots;
mod state;
