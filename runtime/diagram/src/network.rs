//! The circuit as a drawing sees it: devices on volumes, and which way up each should stand.

use std::collections::VecDeque;

use flatmech_dsl::scene::{Connection, Part, Scene};
use flatmech_dsl::{Leaf, Model};

use crate::geometry::Side;
use crate::glyph::{Glyph, Pin};
use crate::symbols::{self, Figure, Subject, Travel};
use crate::{MOST_SYMBOLS, Undrawn, sensing};

/// In pascals. A source is a tank if it is open to the air, or is the lowest and holds no more than a return line does.
const OPEN_TANK: f64 = 1.2e5;
const HIGHEST_TANK: f64 = 10e5;

/// What a device is to a volume, in the order in which they stand up the sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Supplier,
    /// It hangs on the line, as a relief valve does.
    Shunt,
    Consumer,
}

pub struct Device {
    /// Its full name.
    pub name: String,
    pub kind: String,
    /// What a pointer on it shows.
    pub title: String,
    pub assembly: Option<usize>,
    pub figure: Figure,
    /// Without its name, which depends on the sheet.
    pub glyph: Glyph,
    pub roles: Vec<(usize, Role)>,
}

pub struct Network<'m> {
    pub scene: &'m Scene,
    pub devices: Vec<Device>,
    /// The assemblies that get an outline, as they gather several things.
    pub outlined: Vec<usize>,
    /// For each volume, whether it only carries a signal.
    pub is_signal: Vec<bool>,
    pub travels: Vec<Travel>,
}

impl<'m> Network<'m> {
    pub fn of(model: &'m Model, params: &[f64]) -> Result<Self, Undrawn> {
        let scene = &model.scene;
        let parts: Vec<&Part> = scene.parts.iter().filter(|part| oil_ports(part).next().is_some()).collect();
        match parts.len() {
            0 => return Err(Undrawn::NoCircuit),
            1..=MOST_SYMBOLS => {}
            _ => return Err(Undrawn::TooLarge),
        }
        let is_tank = tanks(model, params);
        let mut travels = Vec::new();
        let mut devices: Vec<Device> = (parts.iter().zip(sensing::sensed(model, &parts)))
            .map(|(part, sensed)| device(model, part, sensed, &mut travels))
            .collect();
        let is_used = |volume| devices.iter().any(|device| device.is_on(volume));
        let supplies = (0..scene.volumes.len()).filter(|&v| scene.volumes[v].is_source && !is_tank[v] && is_used(v));
        devices.extend(Vec::from_iter(supplies.map(|volume| supply(scene, volume))));

        let levels = levels(&devices, &is_tank);
        for device in &mut devices {
            device.settle(scene, &levels, &is_tank);
        }
        let is_signal = (0..scene.volumes.len()).map(|volume| is_signal(&devices, volume)).collect();
        let mut network = Self { scene, devices, outlined: Vec::new(), is_signal, travels };
        for assembly in (0..scene.assemblies.len()).rev() {
            let (devices, inner) = network.content(Some(assembly));
            if devices.len() + inner.len() > 1 {
                network.outlined.insert(0, assembly);
            }
        }
        Ok(network)
    }

    /// An assembly and those around it, the innermost first.
    fn ancestry(&self, assembly: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(assembly, |&inner| self.scene.assemblies[inner].parent)
    }

    /// The innermost outline around what stands in an assembly, looking no further out than `group`.
    fn outline_of(&self, assembly: Option<usize>, group: Option<usize>) -> Option<usize> {
        self.ancestry(assembly).find(|&it| Some(it) == group || self.outlined.contains(&it))
    }

    /// The outline around an outlined assembly.
    pub fn parent_of(&self, assembly: usize) -> Option<usize> {
        self.outline_of(self.scene.assemblies[assembly].parent, None)
    }

    /// The devices and the outlined assemblies that stand directly in an assembly, or in the model.
    pub fn content(&self, group: Option<usize>) -> (Vec<&Device>, Vec<usize>) {
        let devices = self.devices.iter().filter(|device| self.outline_of(device.assembly, group) == group);
        let inner = self.outlined.iter().copied();
        let inner = inner.filter(|&it| self.outline_of(self.scene.assemblies[it].parent, group) == group);
        (devices.collect(), inner.collect())
    }

    pub fn is_inside(&self, device: &Device, assembly: usize) -> bool {
        self.ancestry(device.assembly).any(|it| it == assembly)
    }

    /// The volumes that an assembly shares with the rest of the circuit, each with what it is to them.
    pub fn shared_volumes(&self, assembly: usize) -> Vec<(usize, Option<Role>)> {
        let (inside, outside): (Vec<&Device>, Vec<&Device>) =
            self.devices.iter().partition(|device| self.is_inside(device, assembly));
        let is_on = |devices: &[&Device], volume| devices.iter().any(|device| device.is_on(volume));
        let shared = (0..self.scene.volumes.len()).filter(|&it| is_on(&inside, it) && is_on(&outside, it));
        let role = |volume| {
            let has = |role: &Role| inside.iter().any(|device| device.roles.contains(&(volume, *role)));
            [Role::Supplier, Role::Consumer, Role::Shunt].into_iter().find(has)
        };
        shared.map(|volume| (volume, role(volume))).collect()
    }
}

impl Device {
    pub fn is_on(&self, volume: usize) -> bool {
        self.glyph.pins.iter().any(|pin| pin.volume == volume)
    }

    fn main_volumes(&self) -> Vec<usize> {
        self.glyph.pins.iter().filter(|pin| !pin.is_pilot).map(|pin| pin.volume).collect()
    }

    /// Turns it so that oil runs up the sheet, and ends its lines to the tank.
    fn settle(&mut self, scene: &Scene, levels: &[i32], is_tank: &[bool]) {
        let mut is_shunt = self.figure == Figure::Accumulator;
        if let (true, &[below, above]) = (self.figure.is_in_line(), &self.main_volumes()[..]) {
            if (levels[below], below) > (levels[above], above) {
                self.glyph.flip();
            }
            is_shunt = levels[below] == levels[above] || is_tank[below] || is_tank[above];
        }
        let (ended, pins): (Vec<_>, _) = self.glyph.pins.drain(..).partition(|pin| is_tank[pin.volume]);
        self.glyph.pins = pins;
        for pin in &ended {
            self.glyph.end_in_tank(pin, &scene.volumes[pin.volume].name);
        }
        let role = |pin: &Pin| match pin.side {
            // A valve on a supply or a return line stands beside what feeds that.
            Side::Up if levels[pin.volume] <= 0 => Role::Supplier,
            _ if is_shunt => Role::Shunt,
            Side::Up => Role::Supplier,
            _ => Role::Consumer,
        };
        let main = self.glyph.pins.iter().filter(|pin| !pin.is_pilot);
        self.roles = main.map(|pin| (pin.volume, role(pin))).collect();
    }
}

fn oil_ports(part: &Part) -> impl Iterator<Item = (&str, usize)> {
    part.ports.iter().filter_map(|(name, to)| if let Connection::Volume(v) = to { Some((&**name, *v)) } else { None })
}

fn tanks(model: &Model, params: &[f64]) -> Vec<bool> {
    let values = model.nodes.evaluate(|leaf| match model.leaves[leaf as usize] {
        Leaf::Param(index) => params[index],
        _ => f64::NAN,
    });
    let pressures =
        model.scene.volumes.iter().map(|it| if it.is_source { values[it.pressure.index()] } else { f64::NAN });
    let lowest = pressures.clone().fold(HIGHEST_TANK, f64::min);
    pressures.map(|pressure| pressure <= lowest.max(OPEN_TANK)).collect()
}

fn device(model: &Model, part: &Part, sensed: Vec<usize>, travels: &mut Vec<Travel>) -> Device {
    let (scene, ports) = (&model.scene, Vec::from_iter(oil_ports(part)));
    let varying = sensing::varying(model, part).map(|member| member.name.as_str()).collect();
    let figure = Figure::of(part, ports.len());
    let travel = figure.travel(part);
    let reading = travel.map(|_| scene.volumes.len() + travels.len());
    travels.extend(travel);
    let listed = ports.iter().map(|&(port, volume)| format!("\n{port}: {}", scene.volumes[volume].name));
    let listed: String = listed.collect();
    let mut glyph = symbols::draw(figure, &Subject { part, ports, sensed, varying, reading });
    glyph.pins.iter_mut().for_each(|pin| pin.is_pilot |= part.pilots.contains(&pin.volume));
    Device {
        name: part.name.clone(),
        kind: part.kind.clone(),
        title: format!("{} ({}){listed}", part.name, part.kind).trim_start().to_owned(),
        assembly: part.assembly,
        glyph,
        figure,
        roles: Vec::new(),
    }
}

fn supply(scene: &Scene, volume: usize) -> Device {
    let name = &scene.volumes[volume].name;
    let is_owner = |owner: &str| name.strip_prefix(owner).is_some_and(|rest| rest.starts_with('.'));
    Device {
        name: name.clone(),
        kind: "source".to_owned(),
        title: format!("{name} (source)"),
        assembly: scene.assemblies.iter().rposition(|assembly| is_owner(&assembly.name)),
        figure: Figure::Source,
        glyph: symbols::source(volume),
        roles: Vec::new(),
    }
}

/// How many devices lie between each volume and a supply. Return lines count on downward, and tanks lie lowest.
fn levels(devices: &[Device], is_tank: &[bool]) -> Vec<i32> {
    const UNREACHED: i32 = i32::MAX;
    let mut levels: Vec<i32> = is_tank.iter().map(|&is_tank| if is_tank { i32::MIN } else { UNREACHED }).collect();
    for device in devices {
        let (port, level) = match device.figure {
            Figure::Source => (0, 0),
            Figure::Pump => (1, 0),
            Figure::Directional => (1, -1),
            _ => continue,
        };
        let volume = device.main_volumes()[port];
        levels[volume] = levels[volume].min(level);
    }
    for (first, rise) in [(0, 1), (-1, -1)] {
        let mut pending: VecDeque<usize> = (0..levels.len()).filter(|&volume| levels[volume] == first).collect();
        while let Some(volume) = pending.pop_front() {
            for next in devices.iter().map(Device::main_volumes).filter(|volumes| volumes.contains(&volume)).flatten() {
                if levels[next] == UNREACHED {
                    levels[next] = levels[volume] + rise;
                    pending.push_back(next);
                }
            }
        }
    }
    levels
}

/// Whether a volume only senses a load, or pilots something and has no way through it for oil that does work.
fn is_signal(devices: &[Device], volume: usize) -> bool {
    let pins = devices.iter().flat_map(|device| device.glyph.pins.iter().map(|pin| (device.figure, pin)));
    let (piloted, mut working): (Vec<_>, Vec<_>) =
        pins.filter(|it| it.1.volume == volume).partition(|it| it.1.is_pilot);
    working.retain(|it| !matches!(it.0, Figure::Check | Figure::Shuttle));
    let senses_load = piloted.iter().any(|it| it.0 == Figure::Directional);
    !piloted.is_empty() && (senses_load || working.len() < 2) && working.iter().all(|it| it.0.weight() < 3)
}
