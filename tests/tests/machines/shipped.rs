//! The large machines as machine code, each compiled once.

use std::ops::Index;
use std::sync::LazyLock;

use flatmech::generic::Model;
use flatmech::{Simulation, Solver};

pub type Machine = Simulation<Model>;

pub fn compile(name: &str) -> Model {
    Model::among(name, flatmech_model_texts::FILES).unwrap().compiled().unwrap()
}

pub static EXCAVATOR: LazyLock<Model> = LazyLock::new(|| compile("excavator"));
pub static LOG_CRANE: LazyLock<Model> = LazyLock::new(|| compile("log_crane"));
pub static HARVESTER: LazyLock<Model> = LazyLock::new(|| compile("harvester"));
pub static MINE_LOADER: LazyLock<Model> = LazyLock::new(|| compile("mine_loader"));
pub static MOBILE_CRANE: LazyLock<Model> = LazyLock::new(|| compile("mobile_crane"));
pub static REEVED_CRANE: LazyLock<Model> = LazyLock::new(|| compile("reeved_crane"));
pub static CONCRETE_SPRAYER: LazyLock<Model> = LazyLock::new(|| compile("concrete_sprayer"));
pub static CRAWLER: LazyLock<Model> = LazyLock::new(|| compile("crawler_excavator"));
pub static TRACTOR: LazyLock<Model> = LazyLock::new(Model::generated::<flatmech_tractor::tractor::Model>);

/// Every output at one time, by its name.
#[derive(Debug)]
pub struct Outputs(Vec<(String, f64)>);

pub fn outputs<S: Solver>(sim: &Simulation<S>) -> Outputs {
    let mut values = vec![0.0; sim.output_list().len()];
    sim.output_values(&mut values);
    Outputs(sim.output_list().map(|output| output.name.to_owned()).zip(values).collect())
}

impl Index<&str> for Outputs {
    type Output = f64;

    fn index(&self, name: &str) -> &f64 {
        &self.0.iter().find(|output| output.0 == name).unwrap_or_else(|| panic!("no output `{name}`")).1
    }
}
