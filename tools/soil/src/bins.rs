//! Bins. What settles in one becomes a level fill, on which the next particles land.

use glam::DVec3;

use crate::description::Bin;
use crate::shell::{Pose, Shell};

#[derive(Clone, Debug)]
pub struct Container {
    pub shell: Shell,
    pub pose: Pose,
    /// What has come to rest in it.
    pub mass: f64,
    size: DVec3,
    /// Of the fill, above the floor.
    level: f64,
}

impl Container {
    pub fn new(bin: &Bin) -> Self {
        let [length, height, width] = bin.size;
        let profile = [[length / 2.0, height], [length / 2.0, 0.0], [-length / 2.0, 0.0], [-length / 2.0, height]];
        Self {
            shell: Shell::new(&profile, width).expect("the site is checked"),
            pose: Pose::new(bin.floor, DVec3::X.into(), DVec3::Y.into()),
            mass: 0.0,
            size: bin.size.into(),
            level: 0.0,
        }
    }

    /// Whether a point is within a margin of the box.
    pub fn reaches(&self, point: DVec3, margin: f64) -> bool {
        let from_middle = point - self.pose.position - self.size.y / 2.0 * DVec3::Y;
        from_middle.abs().cmplt(self.size / 2.0 + margin).all()
    }

    /// The height of what a particle inside lands on.
    pub fn surface(&self) -> f64 {
        self.pose.position.y + self.level
    }

    /// Adds a particle to the fill, unless that would leave no room for another's centre below the rim.
    pub fn absorb(&mut self, mass: f64, density: f64, radius: f64) -> bool {
        let level = (self.mass + mass) / (density * self.size.x * self.size.z);
        let fits = level + radius < self.size.y;
        if fits {
            (self.mass, self.level) = (self.mass + mass, level);
        }
        fits
    }
}
