//! A scene's soil, in the terms of the soil's crate.

use flatmech_soil::{Bin, Bucket, Coupling, Machine, Pile, Soil, Wheel};
use toml::Spanned;

use super::format::{self, Quantity};
use super::reader::Reader;
use crate::Error;
use crate::machine::Simulation;
use crate::site::Site;

impl Reader<'_> {
    /// Also adds the masses in the bucket and the bins to the signals.
    pub fn site(&mut self, simulation: &Simulation) -> Result<Option<Site>, Error> {
        let scene = self.scene;
        let Some(table) = &scene.file.soil else { return Ok(None) };
        let (written, refused) = (table.get_ref(), |error| scene.error(table, error));
        let (ground, parts) = (self.ground(written)?, self.parts(written)?);
        let mut soil = Soil::new(&ground).map_err(refused)?;
        let coupling = Coupling::new(&parts, simulation, &mut soil).map_err(refused)?;

        let name = Spanned::new(table.span(), "bucket_load".to_owned());
        let bucket = parts.bucket.map(|_| self.add_signal(&name, "kg", "The soil in the bucket")).transpose()?;
        let bins = written.bin.iter().map(|bin| self.add_signal(&bin.name, "kg", "The soil at rest in this bin"));
        Ok(Some(Site::new(&ground, soil, coupling, bucket, bins.collect::<Result<_, _>>()?)))
    }

    fn ground(&self, written: &format::Soil) -> Result<flatmech_soil::Site, Error> {
        let mut site =
            flatmech_soil::Site::new(self.lengths("corner", &written.corner)?, self.lengths("size", &written.size)?);
        let given = |field, unit, quantity: &Option<Quantity>| {
            quantity.as_ref().map(|quantity| self.quantity(field, unit, quantity)).transpose()
        };
        for (value, given) in [
            (&mut site.spacing, given("spacing", "m", &written.spacing)?),
            (&mut site.depth, given("depth", "m", &written.depth)?),
            (&mut site.particle_diameter, given("particle_diameter", "m", &written.particle_diameter)?),
            (&mut site.material.density, given("density", "kg/m^3", &written.density)?),
            (
                &mut site.material.friction_degrees,
                given("friction_angle", "rad", &written.friction_angle)?.map(f64::to_degrees),
            ),
            (&mut site.material.cohesion, given("cohesion", "Pa", &written.cohesion)?),
        ] {
            *value = given.unwrap_or(*value);
        }
        site.max_particles = written.max_particles.unwrap_or(site.max_particles);
        for pile in &written.pile {
            let (center, height) = (self.lengths("center", &pile.center)?, self.positive("height", "m", &pile.height)?);
            let [x, z] =
                [0, 1].map(|k| (site.corner[k] - center[k]).max(center[k] - site.corner[k] - site.size[k]).max(0.0));
            if x.hypot(z) * site.material.friction_degrees.to_radians().tan() >= height {
                let message = "this pile lies outside the field, which begins at `corner` and extends by `size`";
                return Err(self.scene.error(&pile.center[0], message));
            }
            site.piles.push(Pile::new(center, height));
        }
        for bin in &written.bin {
            let ([x, y, z], size) = (self.lengths("mouth", &bin.mouth)?, self.lengths("size", &bin.size)?);
            site.bins.push(Bin::new([x, y - size[1], z], size));
        }
        Ok(site)
    }

    fn parts(&self, written: &format::Soil) -> Result<Machine, Error> {
        let mut parts = Machine::default();
        if let Some(bucket) = &written.bucket {
            let profile =
                bucket.profile.iter().map(|point| self.lengths("profile", point)).collect::<Result<_, _>>()?;
            parts.bucket = Some(Bucket::new(profile, self.positive("width", "m", &bucket.width)?));
        }
        for wheel in &written.wheel {
            parts.wheels.push(Wheel::new(&wheel.load, &wheel.patch, self.positive("width", "m", &wheel.width)?));
        }
        Ok(parts)
    }
}
