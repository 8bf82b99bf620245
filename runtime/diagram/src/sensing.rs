//! Finds the pilot and sensing lines that end at no port of a symbol.

use flatmech_dsl::Model;
use flatmech_dsl::scene::{Connection, Member, Part};

fn volumes(ports: &[(String, Connection)]) -> impl Iterator<Item = usize> {
    ports.iter().filter_map(|port| if let Connection::Volume(volume) = port.1 { Some(volume) } else { None })
}

/// A part's fields that change during a run.
pub fn varying<'p>(model: &Model, part: &'p Part) -> impl Iterator<Item = &'p Member> {
    part.members.iter().filter(|member| member.is_given && !model.nodes.reads[member.value.index()].is_fixed())
}

/// For each part, the volumes whose pressures work it, other than those at its ports.
pub fn sensed(model: &Model, parts: &[&Part]) -> Vec<Vec<usize>> {
    let scene = &model.scene;
    let mut sensed = Vec::from_iter(parts.iter().map(|part| read_by_fields(model, part)));
    // A component's pilot may move a spool that is only a state, so that no field shows it. Its line then ends at the
    // first part inside that varies. Inner components come last in the list, and so are served first.
    for (assembly, own) in scene.assemblies.iter().enumerate().rev() {
        let is_inside = |&k: &usize| {
            std::iter::successors(parts[k].assembly, |&inner| scene.assemblies[inner].parent).any(|it| it == assembly)
        };
        let inside = Vec::from_iter((0..parts.len()).filter(is_inside));
        let Some(&worked) = inside.iter().min_by_key(|&&k| varying(model, parts[k]).next().is_none()) else { continue };
        for volume in volumes(&own.ports) {
            if !inside.iter().any(|&k| sensed[k].contains(&volume) || volumes(&parts[k].ports).any(|it| it == volume)) {
                sensed[worked].push(volume);
            }
        }
    }
    sensed
}

/// A field such as `load_pressure: ls.pressure` is a sensing line, though it is no port.
fn read_by_fields(model: &Model, part: &Part) -> Vec<usize> {
    let read = model.nodes.needed_by(varying(model, part).map(|member| member.value));
    let is_sensed = |&volume: &usize| {
        let own = &model.scene.volumes[volume];
        !own.is_source && volumes(&part.ports).all(|it| it != volume) && read.binary_search(&own.pressure).is_ok()
    };
    (0..model.scene.volumes.len()).filter(is_sensed).collect()
}
