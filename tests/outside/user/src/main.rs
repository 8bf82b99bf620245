//! A command line from one line.

fn main() -> std::process::ExitCode {
    flatmech::cli::<user::four_bar::Model>()
}
