//! The ground's surface: the model's own `terrain`, unless the program lays another under a probe.

use std::array::from_fn;

use flatmech_layout::SURFACE;
use flatmech_layout::rim::{ACROSS, Belt, EVEN, Number, Rim};

use super::evenness;
use crate::check::value::Value;
use crate::check::variables::settings;
use crate::check::{Checker, TOP};
use crate::dimension::Dimension as D;
use crate::expand::MODEL;
use crate::feedback::Checked;
use crate::geometry::{Matrix, Vector};
use crate::model::Leaf;
use crate::physics::contact::Surface;
use crate::scalar::{Scalar, Unary};
use crate::scene;
use crate::source::Span;
use crate::syntax::ast::{Expr, Field};
use crate::term::Term;

/// A `height`'s slope is taken over this span, in metres, so that a table's corners do not jolt a tyre.
const SLOPE_SPAN: f64 = 0.1;
/// A wheel lies flat, and has no heading, when the squared sine between its axle and the vertical is below this.
const LYING: f64 = 1e-6;
/// A track stands on its end when the squared cosine of its pitch is below this.
const UPENDED: f64 = 0.1;
/// A rim reads a `height` about 60 times. With more nodes than this, that would take minutes to compile.
const SEARCHED_SIZE: usize = 600;

/// The model's `terrain`: a plane, and the function that raises it.
#[derive(Clone, Copy)]
pub struct Terrain<'a> {
    origin: Vector<Term<'a>>,
    normal: Vector<Term<'a>>,
    grip: Term<'a>,
    height: Option<&'a Expr>,
    /// Whether a tyre may take the ground as the plane under its hub, if the model says.
    gentle: Option<bool>,
}

impl Number for Term<'_> {
    fn constant(value: f64) -> Self {
        Self::Literal(value)
    }

    fn root(self) -> Self {
        self.sqrt()
    }

    fn whole(self) -> Self {
        self.unary(Unary::Floor)
    }

    fn below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        self.if_less(limit, then, otherwise)
    }
}

fn record(Surface { normal, clearance, grip }: Surface<'_>) -> Value<'_> {
    let members = [
        ("normal", Value::Vector(normal, Some(D::NONE))),
        ("clearance", Value::of(clearance, D::LENGTH)),
        ("grip", Value::of(grip, D::NONE)),
    ];
    Value::Record("the terrain", members.into())
}

pub fn terrain_at<'a>(checker: &mut Checker<'_, 'a>, position: &'a Expr) -> Checked<Value<'a>> {
    let point = checker.vector(position, D::LENGTH, "`terrain_at`")?;
    checker.keep_off_reactions(&point.0, position.span, "`terrain_at`")?;
    surface(checker, point, position.span).map(record)
}

/// `terrain_at_rim(hub, axle, radius)`: the plane that presses on a wheel's rim as the ground does. For a stretch of
/// belt, two more arguments give its direction, and its height over its length.
pub fn terrain_at_rim<'a>(checker: &mut Checker<'_, 'a>, arguments: &'a [Expr]) -> Checked<Value<'a>> {
    let (hub, span) = (checker.vector(&arguments[0], D::LENGTH, "a hub")?, arguments[0].span);
    let axle = checker.vector(&arguments[1], D::NONE, "an axle")?;
    let radius = checker.number(&arguments[2], D::LENGTH, "a radius")?;
    let terrain = own_terrain(checker, span)?;
    let (up, level) = (terrain.normal, terrain.normal.cross(axle));
    let any = Matrix::with_z(up).0[0];
    let heading = from_fn(|k| level.dot(level).if_less(Term::Literal(LYING), any.0[k], level.normalized().0[k]));
    let rim = Rim { hub: hub.0, heading, up: up.0, radius };
    let belt = match arguments {
        [_, _, _, along, flatness] => {
            let along = checker.vector(along, D::NONE, "a belt's direction")?;
            let ahead = along.dot(Vector(heading));
            let rise = along.dot(up) * ahead / (ahead * ahead).max(Term::Literal(UPENDED));
            Some(Belt { rise, flatness: checker.number(flatness, D::NONE, "a belt's flatness")? })
        }
        _ => None,
    };
    let shape = belt.map_or([Term::zero(); 2], |belt| [belt.rise, belt.flatness]);
    let probe = [&heading[..], &up.0, &shape, &[radius]].concat();
    let height = match (terrain.height, belt) {
        (Some(height), _) if is_rough(checker, terrain, height, hub)? => height,
        (Some(height), Some(belt)) => {
            let own =
                under_rim(checker, (terrain, height), (rim, None), |level| belt.plane_on_gentle_ground(rim, level))?;
            return Ok(record(unless_laid(checker, own, hub, &probe).0));
        }
        _ => return own_surface(checker, hub, span).map(|own| record(unless_laid(checker, own, hub, &probe).0)),
    };
    let even =
        under_rim(checker, (terrain, height), (rim, belt), |level| rim.plane_on_even_ground(level, Term::marked_held))?;
    let searched = under_rim(checker, (terrain, height), (rim, belt), |level| rim.plane(level))?;
    let reaches = from_fn::<_, 3, _>(|k| {
        (checker.symbols.leaf(Leaf::TerrainPoint(k)), radius * heading[k].abs() + Term::Literal(ACROSS))
    });
    let bend = height_anywhere(checker, height).map_or(radius, |height| {
        let bend = evenness::bend(height, &reaches, &checker.drafts.smoothsteps, checker.symbols);
        (0..3).fold(bend, |bend, k| checker.symbols.replace(bend, Leaf::TerrainPoint(k), hub.0[k]))
    });
    // The search stands behind one test, so that it is skipped as a whole.
    let (plain, is_laid) = unless_laid(checker, even, hub, &probe);
    let bend = is_laid.choose(Term::zero(), bend * (Term::Literal(EVEN) / belt.map_or(Term::one(), |it| it.flatness)));
    let choose = |plain: Term<'a>, searched: Term<'a>| bend.if_less(radius, plain, searched);
    let normal = Vector(from_fn(|k| choose(plain.normal.0[k], searched.normal.0[k])));
    Ok(record(Surface { normal, clearance: choose(plain.clearance, searched.clearance), grip: plain.grip }))
}

pub fn surface<'a>(checker: &mut Checker<'_, 'a>, point: Vector<Term<'a>>, span: Span) -> Checked<Surface<'a>> {
    let own = own_surface(checker, point, span)?;
    Ok(unless_laid(checker, own, point, &[]).0)
}

/// The model's own surface, or else the one that the program has laid under a probe, and whether it has.
fn unless_laid<'a>(
    checker: &mut Checker<'_, 'a>,
    own: Surface<'a>,
    point: Vector<Term<'a>>,
    rim: &[Term<'a>],
) -> (Surface<'a>, Term<'a>) {
    let numbers = from_fn(|k| point.0.iter().chain(rim).nth(k).copied().unwrap_or(Term::zero()));
    let probes = &mut checker.structure.ground_probes;
    let probe = probes.iter().position(|known| *known == numbers).unwrap_or_else(|| {
        probes.push(numbers);
        probes.len() - 1
    });
    let [laid, x, y, z, level, grip] =
        from_fn::<_, SURFACE, _>(|k| checker.symbols.leaf(Leaf::Ground(SURFACE * probe + k)));
    let normal = Vector([x, y, z]);
    let surface = Surface {
        normal: Vector(from_fn(|k| laid.choose(normal.0[k], own.normal.0[k]))),
        clearance: laid.choose(normal.dot(point) - level, own.clearance),
        grip: laid.choose(grip, own.grip),
    };
    (surface, laid)
}

/// A `terrain` is checked even if nothing touches it.
pub fn check_terrain(checker: &mut Checker<'_, '_>) {
    if let Some(&(span, _)) = checker.names.settings.terrain.last() {
        own_surface(checker, Vector::zero(), span).ok();
    }
}

/// What a view draws, if the model has a `terrain` or touches the ground.
pub fn drawn_terrain<'a>(checker: &mut Checker<'_, 'a>) -> Option<scene::Terrain<Term<'a>>> {
    if checker.names.settings.terrain.is_empty() && checker.structure.ground_probes.is_empty() {
        return None;
    }
    let Terrain { origin, normal, height, .. } = own_terrain(checker, TOP).ok()?;
    Some(scene::Terrain { origin, normal, height: height.and_then(|height| height_anywhere(checker, height)) })
}

/// The height at a point that is not yet known. There is none if it asks for an `initial` value of that.
fn height_anywhere<'a>(checker: &mut Checker<'_, 'a>, height: &'a Expr) -> Option<Term<'a>> {
    let point = Vector(from_fn(|k| checker.symbols.leaf(Leaf::TerrainPoint(k))));
    let initials = checker.drafts.initials.len();
    height_at(checker, height, point).ok().filter(|_| checker.drafts.initials.split_off(initials).is_empty())
}

fn own_terrain<'a>(checker: &mut Checker<'_, 'a>, used_at: Span) -> Checked<Terrain<'a>> {
    let (span, list) = checker.names.settings.terrain.last().copied().unwrap_or((used_at, &[]));
    let gravity = settings::gravity(checker);
    if gravity.norm().is_zero() && list.iter().all(|field| field.name.word.text != "normal") {
        return Err(checker.error(span, "nothing says which way is up; add `gravity`, or `terrain { normal }`"));
    }
    settings::setting(checker, |drafts| &mut drafts.terrain, |checker| terrain(checker, span, list, gravity))
}

fn terrain<'a>(
    checker: &mut Checker<'_, 'a>,
    span: Span,
    list: &'a [Field],
    gravity: Vector<Term<'a>>,
) -> Checked<Terrain<'a>> {
    let fields = checker.reporter.fields("terrain", span, list, &["point", "normal", "height", "grip", "gentle"]);
    let origin = fields.get("point").map_or(Ok(Vector::zero()), |expr| checker.vector(expr, D::LENGTH, "`point`"));
    let up = fields.get("normal").map_or(Ok(-gravity), |expr| checker.vector(expr, D::NONE, "`normal`"))?;
    let grip = checker.varying_field(&fields, "grip", D::NONE).unwrap_or(Term::one());
    checker.require(Term::zero().less(up.norm()), fields.span_of("normal"), "terrain", "the normal cannot be zero");
    checker.require(Term::zero().less(grip), fields.span_of("grip"), "terrain", "the grip must be positive");
    let gentle = fields.get("gentle").map(|expr| match checker.truth(expr)?.literal() {
        Some(holds) => Ok(holds > 0.5),
        None => Err(checker.error(expr.span, "`gentle` must be known at build time; write `true` or `false`")),
    });
    let (origin, height, gentle) = (origin?, fields.get("height"), gentle.transpose()?);
    Ok(Terrain { normal: up.normalized(), origin, grip, height, gentle })
}

fn height_at<'a>(checker: &mut Checker<'_, 'a>, height: &'a Expr, at: Vector<Term<'a>>) -> Checked<Term<'a>> {
    // A rim rolls smoothly over a step in the terrain, so nothing here is a switch.
    let marks = std::mem::take(&mut checker.marker.marks);
    let found = checker.within(MODEL, |checker| {
        let function = checker.evaluate(height)?;
        let value = checker.apply(&function, &[(Value::Vector(at, Some(D::LENGTH)), height.span)], height.span)?;
        let (term, dimension) = checker.as_number(&value, height.span)?;
        checker.fit(height, dimension, D::LENGTH, "`height`").map(|()| term)
    });
    checker.marker.marks = marks;
    found
}

/// The plane that touches the terrain under a point.
fn own_surface<'a>(checker: &mut Checker<'_, 'a>, point: Vector<Term<'a>>, used_at: Span) -> Checked<Surface<'a>> {
    let Terrain { origin, normal, grip, height, .. } = own_terrain(checker, used_at)?;
    let plane = Surface { normal, clearance: normal.dot(point - origin), grip };
    let Some(height) = height else { return Ok(plane) };
    let mut up = normal;
    for along in &Matrix::with_z(normal).0[..2] {
        let offset = *along * Term::Literal(SLOPE_SPAN / 2.0);
        let rise = height_at(checker, height, point + offset)? - height_at(checker, height, point - offset)?;
        up = up - *along * (rise / Term::Literal(SLOPE_SPAN));
    }
    let clearance = (plane.clearance - height_at(checker, height, point)?) / up.norm().marked_held();
    Ok(Surface { normal: up.normalized(), clearance, grip })
}

/// Whether a rim may have to search the terrain.
fn is_rough<'a>(
    checker: &mut Checker<'_, 'a>,
    terrain: Terrain<'a>,
    height: &'a Expr,
    hub: Vector<Term<'a>>,
) -> Checked<bool> {
    if let Some(gentle) = terrain.gentle {
        return Ok(!gentle);
    }
    let term = height_at(checker, height, hub)?;
    let is_small =
        checker.symbols.nodes_under([term]).len() <= checker.symbols.nodes_under(hub.0).len() + SEARCHED_SIZE;
    if !is_small {
        let message = "this `height` is too large to search by default, so a tyre feels only the ground under its \
                       hub; add `gentle: true` if that will do, or else `gentle: false`";
        checker.caution(height.span, "terrain", message);
    }
    Ok(is_small)
}

fn under_rim<'a>(
    checker: &mut Checker<'_, 'a>,
    (terrain, height): (Terrain<'a>, &'a Expr),
    (rim, belt): (Rim<Term<'a>>, Option<Belt<Term<'a>>>),
    plane: impl FnOnce(&mut dyn FnMut([Term<'a>; 3]) -> Term<'a>) -> ([Term<'a>; 3], Term<'a>),
) -> Checked<Surface<'a>> {
    let mut outcome = Ok(Term::zero());
    let found = plane(&mut |at| {
        outcome = outcome.and_then(|_| height_at(checker, height, Vector(at)));
        let level = terrain.normal.dot(terrain.origin) + outcome.unwrap_or(Term::zero());
        belt.map_or(level, |belt| belt.stretched(rim, at, level))
    });
    let (normal, clearance) = belt.map_or(found, |belt| belt.shrunk(rim, found));
    outcome.map(|_| Surface { normal: Vector(normal), clearance, grip: terrain.grip })
}
