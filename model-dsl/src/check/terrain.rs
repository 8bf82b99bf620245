//! The ground's surface: the model's own `terrain`, unless the program lays another under a probe.

use std::array::from_fn;

use flatmech_layout::SURFACE;

use super::Checker;
use super::value::Value;
use crate::dimension::Dimension as D;
use crate::geometry::{Matrix, Vector};
use crate::model::Leaf;
use crate::physics::contact::Surface;
use crate::resolve::{Checked, MODEL};
use crate::scalar::Scalar;
use crate::source::Span;
use crate::syntax::ast::{Expr, Field};
use crate::term::Term;

/// A `height`'s slope is taken over this span, in metres, so that a table's corners do not jolt a tyre.
const SLOPE_SPAN: f64 = 0.1;

/// The model's `terrain`: a plane, and the function that raises it.
#[derive(Clone, Copy)]
pub struct Terrain<'a> {
    origin: Vector<Term<'a>>,
    normal: Vector<Term<'a>>,
    grip: Term<'a>,
    height: Option<&'a Expr>,
}

impl<'a> Checker<'a> {
    pub(super) fn terrain_at(&mut self, position: &'a Expr) -> Checked<Value<'a>> {
        let point = self.vector(position, D::LENGTH, "`terrain_at`")?;
        self.keep_off_reactions(&point.0, position.span, "`terrain_at`")?;
        let Surface { normal, clearance, grip } = self.surface(point, position.span)?;
        let members = [
            ("normal", Value::Vector(normal, Some(D::NONE))),
            ("clearance", Value::of(clearance, D::LENGTH)),
            ("grip", Value::of(grip, D::NONE)),
        ];
        Ok(Value::Record("the terrain", members.into()))
    }

    pub(super) fn surface(&mut self, point: Vector<Term<'a>>, span: Span) -> Checked<Surface<'a>> {
        let own = self.own_surface(point, span)?;
        let probes = &mut self.structure.ground_probes;
        let probe = probes.iter().position(|known| known.0 == point.0).unwrap_or_else(|| {
            probes.push(point);
            probes.len() - 1
        });
        let [laid, x, y, z, level, grip] =
            from_fn::<_, SURFACE, _>(|k| self.symbols.leaf(Leaf::Ground(SURFACE * probe + k)));
        let normal = Vector([x, y, z]);
        Ok(Surface {
            normal: Vector(from_fn(|k| laid.choose(normal.0[k], own.normal.0[k]))),
            clearance: laid.choose(normal.dot(point) - level, own.clearance),
            grip: laid.choose(grip, own.grip),
        })
    }

    /// A `terrain` is checked even if nothing touches it.
    pub(super) fn check_terrain(&mut self) {
        if let Some(&(span, _)) = self.resolver.names.settings.terrain.last() {
            self.own_surface(Vector::zero(), span).ok();
        }
    }

    fn own_surface(&mut self, point: Vector<Term<'a>>, used_at: Span) -> Checked<Surface<'a>> {
        let (span, list) = self.resolver.names.settings.terrain.last().copied().unwrap_or((used_at, &[]));
        let gravity = self.gravity();
        if gravity.norm().is_zero() && list.iter().all(|field| field.name.word.text != "normal") {
            return Err(self.error(span, "nothing says which way is up; add `gravity`, or `terrain { normal }`"));
        }
        let Terrain { origin, normal, grip, height } =
            self.setting(|drafts| &mut drafts.terrain, |this| this.terrain(span, list, gravity))?;
        let plane = Surface { normal, clearance: normal.dot(point - origin), grip };
        height.map_or(Ok(plane), |height| self.within(MODEL, |this| this.raised(plane, point, height)))
    }

    fn terrain(&mut self, span: Span, list: &'a [Field], gravity: Vector<Term<'a>>) -> Checked<Terrain<'a>> {
        let fields = self.resolver.fields("terrain", span, list, &["point", "normal", "height", "grip"]);
        let origin = fields.get("point").map_or(Ok(Vector::zero()), |expr| self.vector(expr, D::LENGTH, "`point`"));
        let up = fields.get("normal").map_or(Ok(-gravity), |expr| self.vector(expr, D::NONE, "`normal`"))?;
        let grip = self.varying_field(&fields, "grip", D::NONE).unwrap_or(Term::one());
        self.require(Term::zero().less(up.norm()), fields.span_of("normal"), "terrain", "the normal cannot be zero");
        self.require(Term::zero().less(grip), fields.span_of("grip"), "terrain", "the grip must be positive");
        Ok(Terrain { normal: up.normalized(), origin: origin?, grip, height: fields.get("height") })
    }

    /// The plane that touches the `height` under a point.
    fn raised(&mut self, plane: Surface<'a>, point: Vector<Term<'a>>, expr: &'a Expr) -> Checked<Surface<'a>> {
        let function = self.evaluate(expr)?;
        let mut height = |at: Vector<Term<'a>>| {
            let value = self.apply(&function, &[(Value::Vector(at, Some(D::LENGTH)), expr.span)], expr.span)?;
            let (height, dimension) = self.as_number(&value, expr.span)?;
            self.fit(expr, dimension, D::LENGTH, "`height`").map(|()| height)
        };
        let mut up = plane.normal;
        for along in &Matrix::with_z(plane.normal).0[..2] {
            let offset = *along * Term::Literal(SLOPE_SPAN / 2.0);
            up = up - *along * ((height(point + offset)? - height(point - offset)?) / Term::Literal(SLOPE_SPAN));
        }
        Ok(Surface { normal: up.normalized(), clearance: (plane.clearance - height(point)?) / up.norm(), ..plane })
    }
}
