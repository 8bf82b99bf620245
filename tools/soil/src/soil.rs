use std::fmt;

use flatmech::ground::{Ground, Surface};
use glam::{DVec3, Vec3Swizzles};

use crate::bins::Container;
use crate::contact::LONGEST_STEP;
use crate::description::{Bucket, Site, are_places, is_length};
use crate::digging::Digger;
use crate::error::{Error, require};
use crate::particles::Particles;
use crate::shell::{Load, Pose};
use crate::terrain::{Grid, Terrain};

/// The soil of a [`Site`], with its particles, its bins and at most one bucket. A clone goes on exactly as its original does.
#[derive(Clone)]
pub struct Soil {
    terrain: Terrain,
    particles: Particles,
    bins: Vec<Container>,
    digger: Option<Digger>,
    load: Load,
}

impl Soil {
    /// The soil as the site describes it.
    ///
    /// # Errors
    /// If a value is out of range.
    pub fn new(site: &Site) -> Result<Self, Error> {
        site.check()?;
        Ok(Self::on(site, Terrain::new(site, |_| 0.0)))
    }

    /// The same with any shape of ground under the piles: `height` takes x and z. What is too steep slumps in the first steps.
    ///
    /// # Errors
    /// If a value is out of range, or a height is not finite.
    pub fn with_heights(site: &Site, height: impl FnMut([f64; 2]) -> f64) -> Result<Self, Error> {
        site.check()?;
        let mut terrain = Terrain::new(site, height);
        require(are_places(terrain.field.heights()), "the ground's heights must be finite")?;
        (0..terrain.field.heights().len()).for_each(|index| terrain.wake(index));
        Ok(Self::on(site, terrain))
    }

    fn on(site: &Site, terrain: Terrain) -> Self {
        let bins = site.bins.iter().map(Container::new).collect();
        Self { terrain, particles: Particles::new(site), bins, digger: None, load: Load::default() }
    }

    /// Takes one step, of at most 1.25 ms.
    ///
    /// # Errors
    /// If the step is longer, or not positive.
    pub fn step(&mut self, duration: f64) -> Result<(), Error> {
        check_step(duration)?;
        self.load = Load::default();
        if let Some(digger) = &mut self.digger
            && let Some(pose) = digger.pose
        {
            digger.dig(&pose, &mut self.terrain, &mut self.particles, &mut self.load, duration);
            self.particles.press_bucket(&digger.shell, &pose, &mut self.load, duration);
        }
        self.particles.advance(&self.terrain, &self.bins, &mut self.load, duration);
        self.particles.settle(&mut self.terrain, &mut self.bins, duration);
        self.terrain.slump(duration);
        self.terrain.lift_wheels();
        Ok(())
    }

    /// Sets a bucket, in place of any other. It is nowhere until [`Self::move_bucket`].
    ///
    /// # Errors
    /// If its shape is not convex, or does not suit the site's spacing. Nothing is changed then.
    pub fn fit_bucket(&mut self, bucket: &Bucket) -> Result<(), Error> {
        if let Some(Digger { crumbs: (mass, column), .. }) = self.digger.replace(Digger::new(bucket, &self.terrain)?) {
            self.terrain.add(column, mass / self.terrain.mass_per_height());
            self.terrain.uncover();
            self.particles.release();
        }
        Ok(())
    }

    /// Places the bucket for the next step.
    ///
    /// # Errors
    /// If there is no bucket, or the pose is not that of a rigid frame.
    pub fn move_bucket(&mut self, pose: Pose) -> Result<(), Error> {
        pose.check()?;
        self.digger.as_mut().ok_or(Error::Invalid("no bucket has been fitted to this soil"))?.pose = Some(pose);
        Ok(())
    }

    /// What the soil exerted on the bucket in the last step.
    #[must_use]
    pub fn bucket_load(&self) -> Load {
        self.load
    }

    /// The mass in the bucket and heaped on it. This looks at every particle.
    #[must_use]
    pub fn bucket_mass(&self) -> f64 {
        let mass = |digger: &Digger| Some(self.particles.mass_in(&digger.pose?));
        self.digger.as_ref().and_then(mass).unwrap_or(0.0)
    }

    /// Compacts the soil for a time, under a load on a round patch as wide as a tyre. In the next step, loose soil
    /// settles beside that patch, and not under it.
    ///
    /// # Errors
    /// If a value is not finite, or the width or the duration is not positive.
    pub fn press(&mut self, patch: [f64; 3], load: f64, width: f64, duration: f64) -> Result<(), Error> {
        require(are_places(&patch) && load.is_finite(), "a wheel's patch and load must be finite")?;
        require(
            is_length(width) && duration > 0.0,
            "a wheel's `width`, and the time that it presses, must be positive",
        )?;
        let place = DVec3::from(patch).xz();
        if load > 0.0 {
            self.terrain.press(place, load, width, duration);
        }
        if load > 0.0 || patch[1] - self.terrain.height_at(place) < 2.0 * self.particles.radius {
            self.terrain.tread(place, width);
        }
        Ok(())
    }

    /// Adds one particle from outside. Tells whether it could: there must be room, and its numbers must be finite.
    pub fn pour(&mut self, position: [f64; 3], velocity: [f64; 3]) -> bool {
        are_places(&position) && are_places(&velocity) && self.particles.add(position.into(), velocity.into())
    }

    /// The centres of the live particles.
    pub fn particles(&self) -> impl ExactSizeIterator<Item = [f64; 3]> {
        self.particles.live.iter().map(|particle| particle.position.into())
    }

    /// The mass of each particle.
    #[must_use]
    pub fn particle_mass(&self) -> f64 {
        self.particles.mass
    }

    /// The mass that has come to rest in each of the site's bins.
    pub fn bin_masses(&self) -> impl ExactSizeIterator<Item = f64> {
        self.bins.iter().map(|bin| bin.mass)
    }

    /// The height of the level fill in each of the site's bins, from y = 0.
    pub fn bin_levels(&self) -> impl ExactSizeIterator<Item = f64> {
        self.bins.iter().map(Container::surface)
    }

    /// Where the points of [`Self::heights`] are.
    #[must_use]
    pub fn grid(&self) -> Grid {
        self.terrain.grid
    }

    /// The height at each point, row after row.
    #[must_use]
    pub fn heights(&self) -> &[f64] {
        self.terrain.field.heights()
    }

    /// The height at any x and z.
    #[must_use]
    pub fn height(&self, place: [f64; 2]) -> f64 {
        self.terrain.field.height(place)
    }

    /// Takes the index of a point whose height has changed since it was last taken, oldest first.
    /// Taking them or not makes no difference to the soil.
    pub fn take_change(&mut self) -> Option<usize> {
        self.terrain.changed.pop()
    }

    /// The height that a point has lost to compaction.
    ///
    /// # Panics
    /// If there is no such point.
    #[must_use]
    pub fn sinkage(&self, index: usize) -> f64 {
        self.terrain.sinkage(index)
    }

    /// The mean density of the column under a point, down to the bed.
    ///
    /// # Panics
    /// If there is no such point.
    #[must_use]
    pub fn density(&self, index: usize) -> f64 {
        self.terrain.density(index)
    }

    /// The mass of all the soil: in the ground, in particles and in bins. This looks at every point.
    #[must_use]
    pub fn mass(&self) -> f64 {
        let crumbs = self.digger.as_ref().map_or(0.0, |digger| digger.crumbs.0);
        self.terrain.mass()
            + self.particles.live.len() as f64 * self.particles.mass
            + crumbs
            + self.bin_masses().sum::<f64>()
    }

    pub(crate) fn bin_near(&self, point: [f64; 3], margin: f64) -> Option<usize> {
        self.bins.iter().position(|bin| bin.reaches(point.into(), margin))
    }
}

impl Ground for Soil {
    fn surface(&self, near: [f64; 3]) -> Surface {
        self.terrain.field.surface(near)
    }

    /// Soil gives way to a tyre, and keeps no step steeper than its angle of repose.
    fn is_gentle(&self) -> bool {
        true
    }

    #[inline]
    fn level(&self, near: [f64; 3], up: [f64; 3]) -> f64 {
        self.terrain.field.level(near, up)
    }
}

impl fmt::Debug for Soil {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Soil")
            .field("grid", &self.grid())
            .field("particles", &self.particles.live.len())
            .finish_non_exhaustive()
    }
}

pub(crate) fn check_step(duration: f64) -> Result<(), Error> {
    require(duration > 0.0 && duration <= LONGEST_STEP, "the soil needs a step above 0 and of at most 1.25 ms")
}
