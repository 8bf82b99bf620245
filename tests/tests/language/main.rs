//! The language and its library of parts, mostly on the generic solver, against closed forms.

mod contact;
mod cuts;
mod diagnostics;
mod docs;
mod events;
mod flexible;
mod library;
mod lists;
mod mechanics;
mod names;
mod oil;
mod studies;
mod tie_rods;
mod trust;
mod variants;
