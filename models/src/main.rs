//! The `flatmech` command, with the shipped scenes.

fn main() -> std::process::ExitCode {
    flatmech_command::main(&flatmech_command::Shipped {
        scenes: &[
            ("sand", include_str!("../scenes/sand.toml")),
            ("hopper", include_str!("../scenes/hopper.toml")),
            ("heap", include_str!("../scenes/heap.toml")),
        ],
        package: env!("CARGO_PKG_NAME"),
        folder: env!("CARGO_MANIFEST_DIR"),
    })
}
