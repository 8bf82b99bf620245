//! What follows a dot.

use crate::check::Checker;
use crate::check::hydraulics::{fluid, losses, volumes};
use crate::check::mechanics::{axes, bodies, joints, masses};
use crate::check::value::Value;
use crate::dimension::Dimension;
use crate::feedback::{Category, Checked};
use crate::model::Leaf;
use crate::syntax::ast::Name;

pub const COMPONENTS: [&str; 3] = ["x", "y", "z"];

impl<'a> Checker<'_, 'a> {
    pub fn member(&mut self, owner: Value<'a>, name: &'a Name) -> Checked<Value<'a>> {
        let word = &name.word;
        match owner {
            Value::Part(scope) => {
                let key = self.key(name)?;
                if key == "loss"
                    && !self.names.scopes[scope].names.contains_key(&key)
                    && losses::may_lose_in_oil(self, scope)
                {
                    return losses::loss_in_oil(self, scope, word.span);
                }
                if self.reporter.feedback.is_cursor(word.span) && losses::may_lose_in_oil(self, scope) {
                    self.reporter.feedback.offer(word.span, Category::Member, ["loss"]);
                }
                let found = self.names.member(scope, name, &key, &mut self.reporter)?;
                self.value_found(found, word)
            }
            Value::List(items) => {
                self.spend(items.len(), word.span)?;
                items.iter().map(|item| self.member(item.clone(), name)).collect::<Checked<_>>().map(Value::List)
            }
            _ if name.index.is_some() => Err(self.error(word.span, format!("`{}` takes no index", word.text))),
            Value::Vector(vector, dimension) | Value::Pair(vector, dimension) => {
                Ok(Value::Number(vector.0[self.reporter.pick(word, "a vector", &COMPONENTS)?], dimension))
            }
            Value::Frame(frame) => {
                self.reporter.feedback.offer(
                    word.span,
                    Category::Function,
                    self.structure.frame_methods(frame).iter().copied(),
                );
                bodies::frame_member(self, frame, word)
            }
            Value::Solid(solid) => self.reporter.pick(word, "a solid", &["frame"]).map(|_| Value::Frame(solid.frame)),
            Value::Record(what, members) => {
                let names: Vec<&str> = members.iter().map(|member| member.0).collect();
                Ok(members[self.reporter.pick(word, what, &names)?].1.clone())
            }
            Value::Axis(axis) => axes::member(self, axis, word, &[]),
            Value::Joint(joint) => joints::member(self, joint, word),
            Value::Fluid => fluid::member(self, word),
            Value::Volume(volume) => volumes::member(self, volume, word),
            Value::Energy => {
                let index = self.reporter.pick(word, "`energy`", &["kinetic", "potential"])?;
                Ok(Value::of(self.symbols.leaf(Leaf::Energy(index)), Dimension::ENERGY))
            }
            Value::Reaction(reaction) => masses::reaction_member(self, reaction, word),
            _ => Err(self.reporter.no_member(word, &owner.describe(), [])),
        }
    }
}
