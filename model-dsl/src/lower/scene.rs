//! Gathers what reports and diagrams draw.

use super::tree::Tree;
use crate::check::Outline;
use crate::check::checked::CheckedModel;
use crate::check::structure::{Measure, Structure};
use crate::geometry::Vector;
use crate::graph::{Graph, Id};
use crate::ids::FrameId;
use crate::mechanism::Relation;
use crate::scene::{Body, Joint, Line, Member, Part, Place, Scene, Shape, Terrain, Volume};
use crate::term::Term;

pub fn scene<'a>(graph: &Graph, model: &CheckedModel<'a>, tree: &Tree<'a>, outline: Outline<'a>) -> Scene {
    let Outline { parts, assemblies, rams, written_units, fields, input_ranges } = outline;
    let structure = &model.structure;
    let place = |frame: FrameId| {
        let frame = structure.frames[frame];
        let body = frame.body.map(usize::from);
        let carrier = frame.node.map(|node| structure.bodies.len() + node.0).or(body);
        Place { body, carrier, pose: frame.pose.map(|term| graph.id(term)) }
    };
    let shapes = structure.shapes.iter().map(|shape| Shape {
        place: place(shape.frame),
        kind: shape.figure.name(),
        size: ids(graph, shape.size),
        color: shape.color,
        file: shape.file.clone(),
    });
    let joints = structure.joints.iter().map(|joint| Joint {
        name: joint.name.clone(),
        kind: joint.kind.name,
        is_cut: joint.is_cut,
        ends: joint.frames.map(place),
        axis: joint.freedoms.last().map(|freedom| ids(graph, freedom.direction)),
    });
    let nodes = structure.nodes.iter().zip(tree.nodes.iter()).map(|((body, _), (link, pose))| Body {
        name: structure.bodies[*body].name.clone(),
        mass: graph.id(Term::Literal(0.0)),
        size: None,
        points: vec![ids(graph, Vector::zero())],
        carrier: (*link, pose.map(|term| graph.id(term))),
    });
    let lines = model.axes.entries().filter_map(|(id, axis)| {
        let Measure::Between(Relation::Distance, frames) = structure.measures[axis.measure] else { return None };
        Some(Line {
            name: axis.name.clone(),
            ends: frames.map(place),
            loaded: axis.work.is_some(),
            bore: rams[id].map(|ram| graph.id(ram.bore)),
            stroke: rams[id].and_then(|ram| ram.stroke).map(|stroke| graph.id(stroke)),
        })
    });
    let volumes = model.circuit.volumes.iter().map(|volume| Volume {
        name: volume.name.clone(),
        is_source: volume.oil.is_none(),
        pressure: graph.id(volume.pressure),
    });
    let parts =
        parts.into_iter().map(|Part { name, kind, is_from_library, assembly, ports, pilots, members, texts }| {
            let members = members.into_iter().map(|Member { name, is_given, value }| Member {
                name,
                is_given,
                value: graph.id(value),
            });
            Part { name, kind, is_from_library, assembly, ports, pilots, members: members.collect(), texts }
        });
    let terrain = structure.terrain.map(|Terrain { origin, normal, height }| Terrain {
        origin: ids(graph, origin),
        normal: ids(graph, normal),
        height: height.map(|height| graph.id(height)),
    });
    Scene {
        bodies: bodies(graph, structure, tree),
        nodes: nodes.collect(),
        shapes: shapes.collect(),
        joints: joints.collect(),
        lines: lines.collect(),
        volumes: volumes.collect(),
        parts: parts.collect(),
        assemblies,
        terrain,
        written_units,
        fields,
        input_ranges,
    }
}

fn ids(graph: &Graph, vector: Vector<Term<'_>>) -> Vector<Id> {
    vector.map(|term| graph.id(term))
}

/// Each body, with the points at which something is attached to it.
fn bodies<'a>(graph: &Graph, structure: &Structure<'a>, tree: &Tree<'a>) -> Vec<Body> {
    let bodies = structure.bodies.iter().zip(tree.bodies.iter()).map(|(body, (link, pose))| Body {
        name: body.name.clone(),
        mass: graph.id(body.mass),
        size: body.size.map(|size| ids(graph, size)),
        points: vec![ids(graph, body.center)],
        carrier: (*link, pose.map(|term| graph.id(term))),
    });
    let mut bodies: Vec<Body> = bodies.collect();
    let measured = structure.measures.iter().filter_map(|measure| match measure {
        Measure::Between(_, frames) => Some(*frames),
        _ => None,
    });
    let attached = structure.joints.iter().map(|joint| joint.frames).chain(measured).flatten();
    let beams = structure.frames.iter().filter(|frame| frame.tip.is_some());
    for frame in attached.chain(structure.probes.iter().copied()).map(|frame| &structure.frames[frame]).chain(beams) {
        let node = frame.node.map_or(Vector::zero(), |node| structure.nodes[node].1.position);
        let ends = [node + frame.pose.origin].into_iter().chain(frame.tip.map(|length| Vector::unit(0) * length));
        if let Some(body) = frame.body {
            bodies[body.0].points.extend(ends.map(|point| ids(graph, point)));
        }
    }
    bodies
}
