//! The equations of motion, written once for numbers and for graph nodes alike.

mod dynamics;
mod flexible;
mod kinematics;
mod mass_matrix;
mod measure;
mod placements;
mod program;
mod welds;

use flatmech_layout::Layout;

use crate::geometry::Vector;
use crate::graph::Id;
use crate::mechanism::{Guide, Measure, Mechanism, Reaction, nearest_turn};
use crate::model::{FrameVector, Leaf, Model, Program};
use crate::scalar::Scalar;
use dynamics::{LinkMotion, Wrench};
use kinematics::{Coordinates, JointMotion, Motion};
pub use placements::Placements;
use welds::Welded;

/// Evaluates a model's equations at a point, laid out as [`Layout`] says. Only [`Self::new`] and
/// [`Self::prepare`] allocate.
#[derive(Clone)]
pub struct Equations<S> {
    /// The value of each node of the model's graph.
    values: Vec<S>,
    mechanism: Mechanism<S>,
    joints: Vec<JointMotion<S>>,
    views: Vec<Motion<S>>,
    sites: Vec<Motion<S>>,
    measures: Vec<[S; 3]>,
    energy: [S; 2],
    welded: Welded<S>,
    links: Vec<LinkMotion<S>>,
    /// What each link needs from its parent to move as it does, in its own axes.
    wrenches: Vec<Wrench<S>>,
    /// For each view, the loads at frames on its link and beyond.
    carried: Vec<Option<Wrench<S>>>,
    /// For each coordinate, the force that the motion needs less the force that acts.
    unbalanced: Vec<S>,
    reactions: Vec<Wrench<S>>,
    is_lean: bool,
}

impl<S: Scalar> Equations<S> {
    /// Makes room for a model. Call [`Self::prepare`] next.
    pub fn new(model: &Model) -> Self {
        let mechanism = model.mechanism.map(|_| S::zero());
        let links = mechanism.links.len();
        Self {
            values: vec![S::zero(); model.nodes.list.len()],
            joints: vec![JointMotion::locked(); links],
            views: vec![Motion::still(); mechanism.views.len()],
            sites: vec![Motion::still(); mechanism.sites.len()],
            measures: vec![[S::zero(); 3]; mechanism.measures.len()],
            energy: [S::zero(); 2],
            welded: Welded::new(links, model.description.layout.welded),
            links: vec![LinkMotion::base(Vector::zero()); links],
            wrenches: vec![Wrench::zero(); links],
            carried: vec![None; mechanism.views.len()],
            unbalanced: vec![S::zero(); model.description.layout.coordinates],
            reactions: vec![Wrench::zero(); model.reactions.len()],
            is_lean: false,
            mechanism,
        }
    }

    /// The same equations, arranged so that their slopes are cheap if nothing [held](Scalar::held) has any. They allocate.
    pub fn lean(model: &Model) -> Self {
        Self { is_lean: true, ..Self::new(model) }
    }

    /// Evaluates what depends only on the part of the point that stays fixed from step to step.
    pub fn prepare(&mut self, model: &Model, point: &[S]) {
        self.run_nodes(model, &model.fixed, point);
        self.mechanism = model.mechanism.map(|id| self.values[id.index()]);
    }

    /// The same, when only the step has changed. It allocates nothing.
    pub fn prepare_step(&mut self, model: &Model, point: &[S]) {
        self.run_nodes(model, &model.fixed, point);
    }

    /// The latest value of a node.
    pub fn value(&self, id: Id) -> S {
        self.values[id.index()]
    }

    /// The Newton system's rows, then the constraints' gaps with their rates and accelerations.
    pub fn evaluate(&mut self, model: &Model, point: &[S], rows: &mut [S]) {
        let (forces, rest) = rows.split_at_mut(self.unbalanced.len());
        self.run(model, &model.rows, point, rest);
        forces.copy_from_slice(&self.unbalanced);
    }

    /// The results of one of the model's programs.
    pub fn run(&mut self, model: &Model, program: &Program, point: &[S], results: &mut [S]) {
        let layout = &model.description.layout;
        let coordinates = Coordinates::of(layout, point);
        if program.forces || program.energy || program.welds || !program.views.is_empty() {
            for (joint, link) in self.joints.iter_mut().zip(&self.mechanism.links) {
                *joint = JointMotion::of(link, layout, point);
            }
        }
        self.observe(program, layout, point);
        if program.welds {
            self.welded.follow(&self.mechanism, &self.joints, coordinates);
        }
        if program.energy {
            self.energy = dynamics::energy(&self.mechanism, coordinates, &self.joints, &mut self.links);
        }
        self.run_nodes(model, &program.nodes[0], point);
        if program.forces {
            self.balance(model, coordinates, program.reactions);
        }
        self.run_nodes(model, &program.nodes[1], point);
        for (result, root) in results.iter_mut().zip(&program.roots) {
            *result = self.values[root.index()];
        }
    }

    fn observe(&mut self, program: &Program, layout: &Layout, point: &[S]) {
        let mechanism = &self.mechanism;
        for &index in &program.views {
            let view = mechanism.views[index];
            let parent = view.parent.map(|parent| &self.views[parent]);
            self.views[index] = Motion::of_link(parent, &mechanism.links[view.link], &self.joints[view.link]);
        }
        for &index in &program.sites {
            let site = &mechanism.sites[index];
            self.sites[index] = Motion::of_frame(site.view.map(|view| &self.views[view]), &site.pose);
        }
        for &index in &program.measures {
            self.measures[index] = match mechanism.measures[index] {
                Measure::Coordinate(i) => {
                    [layout.positions(), layout.speeds(), layout.accelerations()].map(|r| point[r.start + i])
                }
                Measure::Between(relation, [a, b]) => relation.measure(&self.sites[a], &self.sites[b]),
            };
        }
        for (index, guide) in mechanism.guides.iter().filter(|(index, _)| program.measures.contains(index)) {
            let guide = match guide {
                Guide::Hinges { initial, hinges } => {
                    let turned = hinges.iter().map(|&(hinge, sign)| point[layout.positions()][hinge] * S::of(sign));
                    turned.fold(point[layout.initial_slots()][*initial], |sum, angle| sum + angle)
                }
                Guide::State(state) => point[layout.state_slots()][*state],
            };
            self.measures[*index][0] = nearest_turn(self.measures[*index][0], guide);
        }
    }

    fn run_nodes(&mut self, model: &Model, ids: &[Id], point: &[S]) {
        for id in ids {
            let leaf = |number: u32| self.leaf(model.leaves[number as usize], &model.description.layout, point);
            self.values[id.index()] = model.nodes.value(*id, &self.values, leaf);
        }
    }

    fn leaf(&self, leaf: Leaf, layout: &Layout, point: &[S]) -> S {
        match leaf {
            Leaf::Param(i) => point[layout.param_slots().start + i],
            Leaf::Initial(i) => point[layout.initial_slots().start + i],
            Leaf::Stiffening => point[layout.stiffening()],
            Leaf::Gain => point[layout.gain()],
            Leaf::Time => point[layout.time()],
            Leaf::Input(i) => point[layout.input_slots().start + i],
            Leaf::Sample(i) => point[layout.sample_slots().start + i],
            Leaf::Discrete(i) => point[layout.discrete_slots().start + i],
            Leaf::When(i) => point[layout.when_slots().start + i],
            Leaf::Switch(i) => point[layout.switch_slots().start + i],
            Leaf::Delay(i) => point[layout.delay_slots().start + i],
            Leaf::Ground(i) => point[layout.ground_slots().start + i],
            Leaf::Multiplier(i) => point[layout.multipliers().start + i],
            Leaf::State(i) => point[layout.state_slots().start + i],
            Leaf::Rate(i) => point[layout.rates().start + i],
            Leaf::Measure(i, order) => self.measures[i][order],
            Leaf::Frame(site, FrameVector::Linear(order), k) => self.sites[site].origin[order].0[k],
            Leaf::Frame(site, FrameVector::Angular(order), k) => self.sites[site].spin[order - 1].0[k],
            Leaf::Frame(site, FrameVector::Axis(axis), k) => self.sites[site].rotation.0[axis].0[k],
            Leaf::Welded(i, order) => self.welded.coordinates[i][order],
            Leaf::Energy(i) => self.energy[i],
            Leaf::Reaction(i, k) => [self.reactions[i].force, self.reactions[i].torque][k / 3].0[k % 3],
            Leaf::Invalid | Leaf::TerrainPoint(_) => S::of(f64::NAN),
        }
    }

    /// Inverse dynamics, less every force that acts.
    fn balance(&mut self, model: &Model, coordinates: Coordinates<'_, S>, reactions: bool) {
        dynamics::newton_euler(
            &self.mechanism,
            coordinates,
            &self.joints,
            &mut self.links,
            &mut self.wrenches,
            &mut self.unbalanced,
        );
        if self.is_lean {
            self.set_inertia_apart(coordinates);
        }
        for &(measure, force) in &model.forces {
            match self.mechanism.measures[measure] {
                Measure::Coordinate(i) => self.unbalanced[i] = self.unbalanced[i] - self.value(force),
                Measure::Between(relation, [a, b]) => {
                    let (force, load) = (self.value(force), relation.unit_load(&self.sites[a], &self.sites[b]));
                    let at = self.sites[b].origin[0];
                    self.apply(coordinates, b, at, load, force, reactions);
                    self.apply(coordinates, a, at, load, -force, reactions);
                }
            }
        }
        self.apply_frame_loads(model, coordinates, reactions);
        if reactions {
            for (index, reaction) in model.reactions.iter().enumerate() {
                self.reactions[index] = self.reaction(model, reaction);
            }
        }
    }

    /// Writes the tree's forces as the mass matrix times the accelerations, and a rest that is held.
    fn set_inertia_apart(&mut self, coordinates: Coordinates<'_, S>) {
        let Some(entries) = mass_matrix::mass_matrix(&self.mechanism.links, coordinates, &self.joints) else { return };
        let mut inertial = vec![S::zero(); self.unbalanced.len()];
        for (row, column, mass) in entries {
            inertial[row] = inertial[row] + mass.held() * coordinates.get(column)[2];
        }
        for (force, inertial) in self.unbalanced.iter_mut().zip(inertial) {
            *force = (*force - inertial).held() + inertial;
        }
    }

    /// Passes `scale` times a load, given at a point in the observer's axes, to each joint between
    /// a site and its observer.
    fn apply(
        &mut self,
        coordinates: Coordinates<'_, S>,
        site: usize,
        at: Vector<S>,
        load: Wrench<S>,
        scale: S,
        reactions: bool,
    ) {
        let mut next = self.mechanism.sites[site].view;
        while let Some(view) = next {
            self.load_joint(coordinates, view, load.about(at - self.views[view].origin[0]), scale, reactions);
            next = self.mechanism.views[view].parent;
        }
    }

    /// Sums the loads at frames toward the ground, so that a joint that carries many takes them as one.
    fn apply_frame_loads(&mut self, model: &Model, coordinates: Coordinates<'_, S>, reactions: bool) {
        self.carried.fill(None);
        for &(site, load) in &model.loads {
            let [force, torque] = load.map(|vector| vector.map(|id| self.value(id)));
            self.carry(self.mechanism.sites[site].view, self.sites[site].origin[0], Wrench { force, torque });
        }
        for view in (0..self.carried.len()).rev() {
            if let Some(load) = self.carried[view] {
                self.load_joint(coordinates, view, load, S::one(), reactions);
                self.carry(self.mechanism.views[view].parent, self.views[view].origin[0], load);
            }
        }
    }

    fn carry(&mut self, view: Option<usize>, at: Vector<S>, load: Wrench<S>) {
        if let Some(view) = view {
            let felt = load.about(at - self.views[view].origin[0]);
            self.carried[view] = Some(self.carried[view].map_or(felt, |sum| sum.plus(felt)));
        }
    }

    /// `felt` is about the link's origin, in the observer's axes.
    fn load_joint(&mut self, coordinates: Coordinates<'_, S>, view: usize, felt: Wrench<S>, scale: S, reactions: bool) {
        let (axes, link) = (&self.views[view].rotation, self.mechanism.views[view].link);
        felt.along_joint(&self.mechanism.links[link], coordinates, Some(axes), |coordinate, share| {
            self.unbalanced[coordinate] = self.unbalanced[coordinate] - share * scale;
        });
        if reactions {
            self.wrenches[link] = self.wrenches[link].plus(felt.map(|v| axes.unapply(v) * -scale));
        }
    }

    fn reaction(&self, model: &Model, reaction: &Reaction) -> Wrench<S> {
        let (wrench, site) = match reaction {
            Reaction::Joint { link, site } => (self.wrenches[*link], site),
            Reaction::Cut { measures, observer } => {
                let mut sum = Wrench::zero();
                for &(measure, force) in model.forces.iter().filter(|loaded| measures.contains(&loaded.0)) {
                    if let Measure::Between(relation, [a, b]) = self.mechanism.measures[measure] {
                        sum =
                            sum.plus(relation.unit_load(&self.sites[a], &self.sites[b]).map(|v| v * self.value(force)));
                    }
                }
                (sum, observer)
            }
        };
        wrench.map(|vector| self.sites[*site].rotation.apply(vector))
    }
}

/// Which measures are zero whatever the joints do. `point` must hold a distinct leaf in each slot.
pub(crate) fn vanishing<'g>(
    mechanism: &Mechanism<crate::Term<'g>>,
    layout: &Layout,
    point: &[crate::Term<'g>],
    measure: usize,
) -> bool {
    let Measure::Between(relation, sites) = mechanism.measures[measure] else { return false };
    let [a, b] = sites.map(|site| {
        let path: Vec<usize> = mechanism.path(site).collect();
        let carrier = path.iter().rev().fold(None, |parent: Option<Motion<_>>, &view| {
            let link = &mechanism.links[mechanism.views[view].link];
            Some(Motion::of_link(parent.as_ref(), link, &JointMotion::of(link, layout, point)))
        });
        Motion::of_frame(carrier.as_ref(), &mechanism.sites[site].pose)
    });
    relation.measure(&a, &b)[0].is_zero()
}
