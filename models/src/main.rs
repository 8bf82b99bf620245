//! The `flatmech` command, with the shipped models and scenes.

fn main() -> std::process::ExitCode {
    flatmech_command::main(&flatmech_command::Shipped {
        models: flatmech_models::MODELS,
        scenes: &[("sand", include_str!("../scenes/sand.toml")), ("hopper", include_str!("../scenes/hopper.toml"))],
        package: env!("CARGO_PKG_NAME"),
        folder: env!("CARGO_MANIFEST_DIR"),
    })
}
