//! The `live` command.

use flatmech::__private::Failure;
use flatmech_live::{Options, Scene};

use crate::Shipped;

pub const EXAMPLES: &str = "Examples:
  flatmech live excavator
  flatmech live my_crane.mech --port 8080
  flatmech live --scene sand
  flatmech live --scene hopper --record drive.jsonl
  flatmech live --scene hopper --replay drive.jsonl --out drive.csv";

#[derive(clap::Args)]
pub struct Live {
    /// A shipped model's name, or a .mech file; the default is the scene's
    #[arg(required_unless_present = "scene")]
    model: Option<String>,
    /// sand, hopper, heap, or a scene's .toml file
    #[arg(long, value_name = "NAME|FILE")]
    scene: Option<String>,
    /// The default is generated code; the generic solver is the slow baseline
    #[arg(long, value_parser = ["generated", "generic"])]
    solver: Option<String>,
    #[command(flatten)]
    options: Options,
}

impl Live {
    pub fn execute(self, shipped: &Shipped) -> Result<(), Failure> {
        let is_scene = |name: &str| name.ends_with(".toml") || shipped.scenes.iter().any(|scene| scene.0 == name);
        let (model, scene) = match (self.model, self.scene) {
            (Some(name), None) if is_scene(&name) => (None, Some(name)),
            named => named,
        };
        let scene = scene.map_or_else(|| Ok(Scene::default()), |name| shipped.scene(&name))?;
        let model = model.or_else(|| scene.model()).ok_or("the scene names no `model`; give one before --scene")?;
        Ok(flatmech_live::run(
            shipped.machine(&model, self.solver.as_deref() == Some("generic"))?,
            scene,
            &self.options,
        )?)
    }
}
