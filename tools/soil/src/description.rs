//! Plain data that describes the soil and the machine on it. Places on the level are `[x, z]`.

use crate::error::{Error, require};

const MOST_POINTS: f64 = 4e6;
/// Every length and place is within this many metres.
const FARTHEST: f64 = 1e5;

/// A rectangle of soil. Beyond it the ground is level with its rim.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Site {
    /// Its least x and z.
    pub corner: [f64; 2],
    /// Its extent along x and z.
    pub size: [f64; 2],
    /// The distance between the height field's points.
    pub spacing: f64,
    /// How far below y = 0 the hard bed lies.
    pub depth: f64,
    /// What the soil is like.
    pub material: Material,
    /// Heaps on the level ground at y = 0.
    pub piles: Vec<Pile>,
    /// Containers that count what comes to rest in them.
    pub bins: Vec<Bin>,
    /// With [`Material::density`], it sets a particle's mass.
    pub particle_diameter: f64,
    /// While this many are live, a bucket pushes soil aside instead of cutting it.
    pub max_particles: usize,
}

impl Default for Site {
    fn default() -> Self {
        Self::new([-10.0; 2], [20.0; 2])
    }
}

impl Site {
    /// Level sand.
    #[must_use]
    pub fn new(corner: [f64; 2], size: [f64; 2]) -> Self {
        Self {
            corner,
            size,
            spacing: 0.125,
            depth: 3.0,
            material: Material::default(),
            piles: Vec::new(),
            bins: Vec::new(),
            particle_diameter: 0.09,
            max_particles: 2000,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        require(are_places(&self.corner), "the site's `corner` must be within 100 km")?;
        require((0.02..=1.0).contains(&self.spacing), "the site's `spacing` must be from 0.02 to 1 m")?;
        require(
            self.size.iter().all(|&size| size >= self.spacing),
            "the site's `size` must be at least its `spacing`",
        )?;
        let points = self.size[0] * self.size[1] / (self.spacing * self.spacing);
        require(points <= MOST_POINTS, "the site has over 4 million points; widen `spacing` or reduce `size`")?;
        require((0.0..=1e3).contains(&self.depth), "the site's `depth` must be from 0 to 1000 m")?;
        require((0.04..=0.5).contains(&self.particle_diameter), "`particle_diameter` must be from 0.04 to 0.5 m")?;
        require(self.max_particles <= 60_000, "`max_particles` must be at most 60000")?;
        require(self.piles.len() <= 100 && self.bins.len() <= 100, "a site takes at most 100 piles and 100 bins")?;
        for pile in &self.piles {
            require(are_places(&pile.center), "a pile's `center` must be within 100 km")?;
            require(is_length(pile.height), "a pile's `height` must be positive")?;
        }
        for bin in &self.bins {
            require(are_places(&bin.floor), "a bin's `floor` must be within 100 km")?;
            let is_roomy = |&size: &f64| is_length(size) && size >= 2.0 * self.particle_diameter;
            require(bin.size.iter().all(is_roomy), "a bin's `size` must be at least two particles each way")?;
        }
        self.material.check()
    }
}

/// A soil's properties. The default is dry sand.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// When loose, in kg/m³.
    pub density: f64,
    /// The angle of internal friction, which is also that of a pile, in degrees.
    pub friction_degrees: f64,
    /// In Pa. It adds to the cutting resistance, but holds up no slope.
    pub cohesion: f64,
    /// The pressure under which it gives way to a bucket's back or edge, in Pa.
    pub bearing_capacity: f64,
    /// The share of its volume that the top layer can lose.
    pub max_compaction: f64,
    /// The pressure that takes half of that, in Pa.
    pub compaction_pressure: f64,
    /// The thickness of that layer, when loose.
    pub compaction_depth: f64,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            density: 1600.0,
            friction_degrees: 33.0,
            cohesion: 0.0,
            bearing_capacity: 1e5,
            max_compaction: 0.18,
            compaction_pressure: 1e5,
            compaction_depth: 0.4,
        }
    }
}

impl Material {
    fn check(&self) -> Result<(), Error> {
        require((100.0..=1e4).contains(&self.density), "the soil's `density` must be from 100 to 10000 kg/m^3")?;
        require((10.0..=60.0).contains(&self.friction_degrees), "`friction_degrees` must be from 10 to 60")?;
        require((0.0..=1e6).contains(&self.cohesion), "`cohesion` must be from 0 to 1e6 Pa")?;
        require((1e3..=1e7).contains(&self.bearing_capacity), "`bearing_capacity` must be from 1e3 to 1e7 Pa")?;
        require((0.0..=0.5).contains(&self.max_compaction), "`max_compaction` must be from 0 to 0.5")?;
        require((1.0..=1e9).contains(&self.compaction_pressure), "`compaction_pressure` must be from 1 to 1e9 Pa")?;
        require(is_length(self.compaction_depth), "`compaction_depth` must be positive")
    }

    pub(crate) fn friction(&self) -> f64 {
        self.friction_degrees.to_radians().tan()
    }
}

/// A cone that stands at the friction angle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pile {
    /// Its x and z.
    pub center: [f64; 2],
    /// Of its tip.
    pub height: f64,
}

impl Pile {
    /// A pile at a place.
    #[must_use]
    pub fn new(center: [f64; 2], height: f64) -> Self {
        Self { center, height }
    }
}

/// An open box that stands still, with its walls along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bin {
    /// The middle of its floor.
    pub floor: [f64; 3],
    /// Its extent along x, y and z.
    pub size: [f64; 3],
}

impl Bin {
    /// A bin at a place.
    #[must_use]
    pub fn new(floor: [f64; 3], size: [f64; 3]) -> Self {
        Self { floor, size }
    }
}

/// Where a model meets the soil.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Machine {
    /// With one, the model needs the vector outputs `bucket_position`, `bucket_x_axis`, `bucket_y_axis`,
    /// `bucket_velocity` and `bucket_spin`, and the vector inputs `soil_force` and `soil_torque`. All are
    /// in ground axes, and at or about the origin of the bucket's frame.
    pub bucket: Option<Bucket>,
    /// The wheels that leave ruts.
    pub wheels: Vec<Wheel>,
}

impl Machine {
    /// A machine with these parts.
    #[must_use]
    pub fn new(bucket: Option<Bucket>, wheels: Vec<Wheel>) -> Self {
        Self { bucket, wheels }
    }
}

/// A bent plate between two flat sides.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bucket {
    /// From 3 to 12 points in the x-y plane of the bucket's frame, from the cutting edge round to the
    /// top. They must be convex, and the mouth lies between the last and the first.
    pub profile: Vec<[f64; 2]>,
    /// Along the frame's z axis, half to each side.
    pub width: f64,
}

impl Bucket {
    /// A bucket of this shape.
    #[must_use]
    pub fn new(profile: Vec<[f64; 2]>, width: f64) -> Self {
        Self { profile, width }
    }
}

/// A wheel, by the names of the model's outputs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Wheel {
    /// The output that has its tyre's `load`.
    pub load: String,
    /// The vector output that has its tyre's `patch`.
    pub patch: String,
    /// Of its tyre.
    pub width: f64,
}

impl Wheel {
    /// A wheel with these outputs.
    #[must_use]
    pub fn new(load: impl Into<String>, patch: impl Into<String>, width: f64) -> Self {
        Self { load: load.into(), patch: patch.into(), width }
    }
}

pub(crate) fn is_length(length: f64) -> bool {
    length > 0.0 && length <= FARTHEST
}

pub(crate) fn are_places(places: &[f64]) -> bool {
    places.iter().all(|place| place.abs() <= FARTHEST)
}
