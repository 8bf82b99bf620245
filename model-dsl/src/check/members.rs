//! What follows a dot.

use super::Checker;
use super::value::Value;
use crate::dimension::Dimension;
use crate::model::Leaf;
use crate::feedback::{Category, Checked};
use crate::syntax::ast::Name;

pub const COMPONENTS: [&str; 3] = ["x", "y", "z"];

impl<'a> Checker<'_, 'a> {
    pub(super) fn member(&mut self, owner: Value<'a>, name: &'a Name) -> Checked<Value<'a>> {
        let word = &name.word;
        match owner {
            Value::Part(scope) => {
                let key = self.key(name)?;
                if key == "loss"
                    && !self.names.scopes[scope].names.contains_key(&key)
                    && self.may_lose_in_oil(scope)
                {
                    return self.loss_in_oil(scope, word.span);
                }
                if self.reporter.feedback.is_cursor(word.span) && self.may_lose_in_oil(scope) {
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
                self.reporter.feedback.offer(word.span, Category::Function, self.structure.frame_methods(frame).iter().copied());
                self.frame_member(frame, word)
            }
            Value::Solid(solid) => self.reporter.pick(word, "a solid", &["frame"]).map(|_| Value::Frame(solid.frame)),
            Value::Record(what, members) => {
                let names: Vec<&str> = members.iter().map(|member| member.0).collect();
                Ok(members[self.reporter.pick(word, what, &names)?].1.clone())
            }
            Value::Axis(axis) => self.axis_member(axis, word, &[]),
            Value::Joint(joint) => self.joint_member(joint, word),
            Value::Fluid => self.fluid_member(word),
            Value::Volume(volume) => self.volume_member(volume, word),
            Value::Energy => {
                let index = self.reporter.pick(word, "`energy`", &["kinetic", "potential"])?;
                Ok(Value::of(self.symbols.leaf(Leaf::Energy(index)), Dimension::ENERGY))
            }
            Value::Reaction(reaction) => self.reaction_member(reaction, word),
            _ => Err(self.reporter.no_member(word, &owner.describe(), [])),
        }
    }
}
