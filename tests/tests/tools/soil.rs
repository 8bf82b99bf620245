//! The soil on its own, with a bucket that is moved along a given path.

use flatmech::ground::Ground;
use flatmech_soil::{Bin, Bucket, Pile, Pose, Site, Soil};
use flatmech_tests::{Strict, assert_close};
use glam::{DQuat, DVec3};

const STEP: f64 = 1.2e-3;
const GRAVITY: f64 = 9.81;

fn site() -> Site {
    Site::new([-5.0; 2], [10.0; 2])
}

fn rest(soil: &mut Soil, duration: f64) {
    (0..(duration / STEP) as usize).for_each(|_| soil.step(STEP).unwrap());
}

/// The mass above y = 0, from the heights and densities alone, at the points that `counts` picks.
fn mass_above(soil: &Soil, site: &Site, counts: impl Fn([f64; 2]) -> bool) -> f64 {
    let points = (0..soil.heights().len()).filter(|&index| counts(soil.grid().place(index)));
    let column =
        |index: usize| (soil.heights()[index] + site.depth) * soil.density(index) - site.depth * site.material.density;
    points.map(column).sum::<f64>() * site.spacing * site.spacing
}

/// Pours particles from a height over the origin, in a thin stream. Gives their mass.
fn pour(soil: &mut Soil, count: usize, height: f64) -> f64 {
    for index in 0..count {
        let (sin, cos) = (2.4 * index as f64).sin_cos();
        assert!(soil.pour([0.1 * cos, height, 0.1 * sin], [0.0, -2.0, 0.0]));
        rest(soil, 0.01);
    }
    count as f64 * soil.particle_mass()
}

/// A bucket 1.5 m wide, whose frame is at its edge, and which follows x, y and its tilt in degrees.
struct Loader {
    soil: Soil,
    place: [f64; 3],
}

impl Loader {
    fn new(site: &Site, place: [f64; 3]) -> Self {
        let mut soil = Soil::new(site).unwrap();
        soil.fit_bucket(&Bucket::new(vec![[0.0, 0.0], [-0.8, 0.0], [-0.87, 0.4], [-0.7, 0.8]], 1.5)).unwrap();
        Self { soil, place }
    }

    /// Moves smoothly, and gives the mean force along x and y, and the torque about z, over the middle fifth of the time.
    fn go(&mut self, to: [f64; 3], duration: f64) -> [f64; 3] {
        let (steps, from, mut mean) = ((duration / STEP / 5.0) as usize * 5, self.place, [0.0; 3]);
        for step in 0..steps {
            let time = step as f64 / steps as f64;
            let (share, pace) = (time * time * (3.0 - 2.0 * time), 6.0 * time * (1.0 - time) / (steps as f64 * STEP));
            let [x, y, tilt] = [0, 1, 2].map(|k| from[k] + share * (to[k] - from[k]));
            let [along, up, turning] = [0, 1, 2].map(|k| pace * (to[k] - from[k]));
            let (sin, cos) = tilt.to_radians().sin_cos();
            let pose = Pose::new([x, y, 0.0], [cos, sin, 0.0], [-sin, cos, 0.0]);
            self.soil.move_bucket(pose.moving([along, up, 0.0], [0.0, 0.0, turning.to_radians()])).unwrap();
            self.soil.step(STEP).unwrap();
            if 5 * step / steps == 2 {
                let load = self.soil.bucket_load();
                let parts = [load.force[0], load.force[1], load.torque[2]];
                (0..3).for_each(|k| mean[k] += parts[k] * 5.0 / steps as f64);
            }
        }
        self.place = to;
        mean
    }

    fn hold(&mut self, duration: f64) -> [f64; 3] {
        self.go(self.place, duration)
    }

    /// With a bucketful from a pile, held 1.6 m up at x = -2 m.
    fn filled(site: &mut Site) -> Self {
        site.piles.push(Pile::new([2.5, 0.0], 1.3));
        let mut loader = Self::new(site, [0.0, 0.02, 0.0]);
        loader.go([1.7, 0.02, 0.0], 2.0);
        loader.go([1.8, 0.9, 45.0], 1.5);
        loader.go([-2.0, 1.6, 45.0], 3.0);
        loader.hold(0.5);
        loader
    }

    fn dump(&mut self) {
        self.go([-2.4, 1.3, -60.0], 1.5);
        self.hold(3.0);
    }
}

#[test]
fn a_dig_and_a_dump_conserve_mass() {
    let mut site = site();
    let mut loader = Loader::filled(&mut site);
    let before = mass_above(&Soil::new(&site).unwrap(), &site, |_| true);
    let (carried, live) =
        (loader.soil.bucket_mass(), loader.soil.particles().len() as f64 * loader.soil.particle_mass());
    // The bucket holds 0.53 m³ when struck.
    assert!((400.0..1.3 * 0.53 * 1600.0).contains(&carried), "{carried}");
    assert_close(mass_above(&loader.soil, &site, |_| true) + live, before, 1e-6 * carried);

    let spilled = mass_above(&loader.soil, &site, |[x, _]| x < -0.5);
    loader.dump();
    assert_eq!((loader.soil.particles().len(), loader.soil.bucket_mass()), (0, 0.0));
    assert_close(mass_above(&loader.soil, &site, |[x, _]| x < -0.5) - spilled, carried, 0.02 * carried);
    assert_close(mass_above(&loader.soil, &site, |_| true), before, 1e-6 * carried);
    assert_close(loader.soil.mass(), Soil::new(&site).unwrap().mass(), 1e-6 * carried);
}

#[test]
fn a_bucket_at_rest_bears_the_weight_of_its_load() {
    let mut loader = Loader::filled(&mut site());
    let [along, up, torque] = loader.hold(1.0);
    let weight = loader.soil.particle_mass() * GRAVITY;
    let carried: Vec<_> = loader.soil.particles().filter(|[x, ..]| *x < -1.5).collect();
    assert_close(loader.soil.bucket_mass() * GRAVITY / (weight * carried.len() as f64), 1.0, 5e-3);
    assert_close(up / (weight * carried.len() as f64), -1.0, 5e-3);
    assert_close(along / up, 0.0, 5e-3);
    assert_close(torque / carried.iter().map(|[x, ..]| -weight * (x + 2.0)).sum::<f64>(), 1.0, 5e-3);
}

#[test]
fn a_poured_pile_stands_at_its_friction_angle() {
    for degrees in [20.0, 28.0, 35.0, 45.0] {
        let mut site = site();
        site.material.friction_degrees = degrees;
        let mut soil = Soil::new(&site).unwrap();
        let poured = pour(&mut soil, 1500, 1.5);
        rest(&mut soil, 4.0);
        assert_eq!(soil.particles().len(), 0);
        assert_close(mass_above(&soil, &site, |_| true), poured, 1e-6 * poured);

        // The flank's slope between a quarter and three quarters of the height, in 16 directions.
        let (top, height) = soil.heights().iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let [x, z] = soil.grid().place(top);
        let angles = (0..16).map(|turn| {
            let (sin, cos) = (f64::from(turn) * std::f64::consts::PI / 8.0).sin_cos();
            let reach = |level: f64| {
                (0..4000)
                    .map(|mm| f64::from(mm) / 1e3)
                    .find(|r| soil.height([x + r * cos, z + r * sin]) < level)
                    .unwrap()
            };
            (0.5 * height).atan2(reach(0.25 * height) - reach(0.75 * height)).to_degrees()
        });
        let (least, most) =
            angles.fold((90.0, 0.0), |(least, most), angle| (angle.strict_min(least), angle.strict_max(most)));
        println!("{degrees}°: {height:.2} m high, with flanks from {least:.1}° to {most:.1}°");
        assert_close(least, degrees, 3.0);
        assert_close(most, degrees, 3.0);
    }
}

#[test]
fn a_cliff_slumps_to_the_friction_angle() {
    let mut soil = Soil::with_heights(&site(), |[x, _]| if x < 0.0 { 1.0 } else { 0.0 }).unwrap();
    let mass = soil.mass();
    rest(&mut soil, 6.0);
    let slope = soil.height([-0.5, 0.0]) - soil.height([0.5, 0.0]);
    assert_close(slope.atan().to_degrees(), 33.0, 3.0);
    assert_close(soil.mass(), mass, 1e-3);
}

#[test]
fn a_tyre_leaves_a_denser_rut_with_the_same_mass() {
    let mut site = site();
    site.depth = 0.4;
    let mut soil = Soil::new(&site).unwrap();
    // This is the pressure that takes half of the 18% that the soil can lose.
    let load = 1e5 * std::f64::consts::FRAC_PI_4 * 0.25;
    for step in 0..4000 {
        soil.press([f64::from(step) * STEP - 2.4, 0.0, 0.0], load, 0.5, STEP).unwrap();
        soil.step(STEP).unwrap();
    }
    let middle = soil.heights().len() / 2;
    assert_close(soil.surface([0.0, 1.0, 0.0]).point[1], -0.036, 2e-4);
    assert_close(soil.density(middle), 1600.0 / 0.91, 1.0);
    assert_eq!(soil.height([0.0, 0.5]), 0.0);
    assert_close(mass_above(&soil, &site, |_| true), 0.0, 1e-6);

    let mut changed: Vec<usize> = std::iter::from_fn(|| soil.take_change()).collect();
    changed.sort_unstable();
    assert_eq!(changed, (0..soil.heights().len()).filter(|&index| soil.heights()[index] != 0.0).collect::<Vec<_>>());
}

#[test]
fn loose_soil_settles_beside_a_wheel_and_not_under_it() {
    let site = site();
    let mut soil = Soil::new(&site).unwrap();
    for step in 0..2000 {
        if step < 500 && step % 100 == 0 {
            assert!(soil.pour([0.02, 0.3, 0.0], [0.0; 3]));
        }
        soil.press([0.0; 3], 0.0, 0.5, STEP).unwrap();
        soil.step(STEP).unwrap();
        assert_eq!(soil.height([0.0; 2]), 0.0);
    }
    assert_eq!(soil.particles().len(), 0);
    assert_close(mass_above(&soil, &site, |_| true), 5.0 * soil.particle_mass(), 1e-6);
}

#[test]
fn an_edge_meets_the_passive_pressure_of_its_cut_and_nothing_as_it_backs_out() {
    let mut site = site();
    (site.material.friction_degrees, site.material.cohesion) = (30.0, 4e3);
    let mut soil = Soil::with_heights(&site, |_| 0.0).unwrap();
    // Just beyond the rim, the ground ahead is level and the bucket cuts nothing, so only the edge is loaded.
    soil.fit_bucket(&Bucket::new(vec![[0.0, 0.0], [-0.8, 0.0], [-0.7, 0.8]], 1.5)).unwrap();
    let force = |speed: f64| {
        let mut soil = soil.clone();
        let pose = Pose::new([-5.01, -0.3, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]);
        soil.move_bucket(pose.moving([speed, 0.0, 0.0], [0.0; 3])).unwrap();
        rest(&mut soil, 0.1);
        soil.bucket_load().force[0]
    };
    let passive = 1600.0 * GRAVITY * 0.09 / 2.0 * 3.0 + 2.0 * 4e3 * 0.3 * 3.0_f64.sqrt();
    assert_close(force(1.0), -1.5 * (passive + 1e5 * 0.02), 1e-3);
    assert_eq!(force(-1.0), 0.0);
}

#[test]
fn the_ground_bears_a_flat_bucket_and_does_not_fill_it() {
    let mut loader = Loader::new(&site(), [0.03, 0.1, 0.0]);
    let mass = loader.soil.mass();
    loader.go([0.03, -0.15, 0.0], 1.0);
    // The floor of 1.2 m² covers whole columns, so it may be off by a row of them.
    assert_close(loader.hold(0.5)[1], 1e5 * 1.2, 1e5 * 1.5 * 0.125);
    assert_eq!(loader.soil.particles().len(), 0);
    assert!(loader.soil.height([-0.4, 0.0]) < -0.11 && loader.soil.height([-0.4, 0.9]) > 0.02);
    assert_close(loader.soil.mass(), mass, 1e-3);
}

#[test]
fn a_bin_counts_what_comes_to_rest_in_it() {
    let mut site = site();
    site.bins = vec![Bin::new([3.0, 0.0, 3.0], [1.0; 3]), Bin::new([0.0, 0.5, 0.0], [1.0, 1.0, 1.5])];
    let mut soil = Soil::new(&site).unwrap();
    let poured = pour(&mut soil, 300, 1.6);
    assert!(soil.bin_masses().sum::<f64>() < poured);
    assert!(soil.pour([0.7, 2.0, 0.0], [0.0; 3]));
    rest(&mut soil, 2.0);
    assert_eq!(soil.bin_masses().next(), Some(0.0));
    assert_close(soil.bin_masses().last().unwrap(), poured, 1e-6);
    assert_close(soil.bin_levels().last().unwrap(), 0.5 + poured / 1600.0 / 1.5, 1e-9);
    assert_close(mass_above(&soil, &site, |_| true), soil.particle_mass(), 1e-6);
}

#[test]
fn a_full_bin_overflows() {
    let mut site = site();
    site.bins = vec![Bin::new([0.0, 0.5, 0.0], [0.6, 0.3, 0.6])];
    let mut soil = Soil::new(&site).unwrap();
    let poured = pour(&mut soil, 400, 1.5);
    rest(&mut soil, 2.0);
    let (held, spilled) = (soil.bin_masses().sum::<f64>(), mass_above(&soil, &site, |_| true));
    assert!((0.8..1.0).contains(&(held / (0.108 * 1600.0))) && spilled > 100.0, "{held} and {spilled}");
    assert_close(held + spilled + soil.particles().len() as f64 * soil.particle_mass(), poured, 1e-6);
}

#[test]
fn past_its_most_particles_a_bucket_pushes_soil_aside() {
    let mut site = site();
    site.max_particles = 100;
    let loader = Loader::filled(&mut site);
    assert!((50..=100).contains(&loader.soil.particles().len()));
    assert_close(loader.soil.mass(), Soil::new(&site).unwrap().mass(), 1e-3);
}

#[test]
fn a_clone_repeats_its_original_to_the_bit_and_neither_allocates() {
    let mut site = site();
    site.piles.push(Pile::new([2.0, 0.0], 1.2));
    site.bins.push(Bin::new([-0.5, 0.0, 0.0], [1.0, 0.3, 1.0]));
    let mut first = Loader::new(&site, [0.3, 0.02, 0.0]);
    first.go([0.8, 0.02, 0.0], 0.5);
    let mut second = Loader { soil: first.soil.clone(), place: first.place };
    // Drawing one of them must make no difference.
    while second.soil.take_change().is_some() {}
    let [one, other] = [&mut first, &mut second].map(|loader| {
        let mut loads = [[0.0; 3]; 3];
        let counted = allocation_counter::measure(|| {
            loads = [[1.4, 0.4, 30.0], [0.0, 1.0, 30.0], [-0.3, 1.0, -50.0]].map(|to| loader.go(to, 1.0));
            loader.soil.press([0.0, 0.0, 2.0], 1e4, 0.4, STEP).unwrap();
            loader.hold(0.5);
        });
        assert_eq!(counted.count_total, 0);
        (
            loads,
            loader.soil.heights().to_vec(),
            loader.soil.particles().collect::<Vec<_>>(),
            loader.soil.bin_masses().sum::<f64>(),
        )
    });
    assert!(one == other && one.3 > 0.0);
}

/// Tumbles a bucket through soil of random properties, its bed, its rim and a bin, and lifts it out.
fn tumble(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut between = |least: f64, most: f64| least + (most - least) * random.f64();
    let mut site = Site::new([-2.5; 2], [5.0; 2]);
    (site.spacing, site.particle_diameter, site.depth) = (between(0.08, 0.3), between(0.07, 0.2), between(0.0, 1.0));
    (site.material.friction_degrees, site.max_particles) = (between(15.0, 55.0), 600);
    site.piles.push(Pile::new([0.0; 2], between(0.5, 1.5)));
    site.bins.push(Bin::new([1.5, 0.2, 1.5], [1.0, 0.5, 1.0]));
    let mut soil = Loader::new(&site, [0.0; 3]).soil;
    let (mass, mut position, mut turn) = (soil.mass(), DVec3::new(-2.0, 1.0, 0.0), DQuat::IDENTITY);
    for _ in 0..5 {
        soil.press([between(-3.0, 3.0), 0.0, between(-3.0, 3.0)], 3e4, 0.5, 1.0).unwrap();
        let velocity =
            (DVec3::new(between(-3.0, 3.0), between(-0.5, 1.2), between(-3.0, 3.0)) - position).clamp_length_max(2.0);
        let spin = DVec3::from([(); 3].map(|()| between(-1.2, 1.2)));
        for _ in 0..700 {
            (position, turn) = (position + velocity * STEP, DQuat::from_scaled_axis(spin * STEP) * turn);
            let pose = Pose::new(position.into(), (turn * DVec3::X).into(), (turn * DVec3::Y).into());
            soil.move_bucket(pose.moving(velocity.into(), spin.into())).unwrap();
            soil.step(STEP).unwrap();
            assert!(soil.bucket_load().force.iter().chain(&soil.bucket_load().torque).all(|part| part.is_finite()));
        }
        // The bucket's edge moves at under 5 m/s, and rises to under 3 m.
        assert!(soil.particles().all(|[_, y, _]| y < 5.0), "seed {seed} throws a particle");
    }
    soil.move_bucket(Pose::new([0.0, 50.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0])).unwrap();
    rest(&mut soil, 3.0);
    let is_on_the_bin = |[x, _, z]: [f64; 3]| (x - 1.5).abs().strict_max((z - 1.5).abs()) < 0.6;
    assert!(soil.particles().all(is_on_the_bin), "seed {seed} leaves particles on the ground");
    assert!(soil.heights().iter().all(|height| *height >= -site.depth - 1e-9));
    assert_close(soil.mass(), mass, 1e-6);
}

#[test]
fn a_tumbling_bucket_loses_nothing_and_throws_nothing() {
    (0..3).for_each(tumble);
}

#[test]
#[ignore = "takes a minute"]
fn a_bucket_tumbles_in_many_more_soils() {
    (3..150).for_each(tumble);
}

#[test]
fn wrong_descriptions_are_refused_by_name() {
    let refused = |change: fn(&mut Site), name: &str| {
        let mut site = site();
        change(&mut site);
        let error = Soil::new(&site).unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
    };
    refused(|site| site.spacing = 0.0, "`spacing`");
    refused(|site| site.size = [1e4; 2], "4 million points");
    refused(|site| site.size[0] = f64::NAN, "`size`");
    refused(|site| site.material.friction_degrees = 0.6, "`friction_degrees`");
    refused(|site| site.piles.push(Pile::new([0.0; 2], -1.0)), "`height`");
    refused(|site| site.bins.push(Bin::new([0.0; 3], [1.0, 0.0, 1.0])), "a bin's `size`");
    assert!(Soil::with_heights(&site(), |_| f64::NAN).is_err());

    let mut soil = Soil::new(&site()).unwrap();
    for (profile, complaint) in [
        (vec![[0.0, 0.0], [1.0, 0.0]], "from 3 to 12"),
        (vec![[0.0, 0.0], [1.0, 0.0], [2.0, 0.0]], "enclose"),
        (vec![[0.0, 0.0], [2.0, 0.0], [0.5, 0.5], [0.0, 2.0]], "convex"),
        (vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 0.0]], "apart"),
        (vec![[0.0, 0.0], [800.0, 0.0], [700.0, 800.0]], "at most 20 m"),
    ] {
        let error = soil.fit_bucket(&Bucket::new(profile, 1.0)).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
    assert!(soil.step(5e-3).unwrap_err().to_string().contains("1.25 ms"));
    assert!(!soil.pour([f64::NAN; 3], [0.0; 3]));
}
