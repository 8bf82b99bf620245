//! Soil under a simulation.

use flatmech_core::internal::{Feed, steps_in};
use flatmech_layout::{Datum, Text, Variable};
use flatmech_soil::{Bin, Bucket, Coupling, Machine, Pile, Wheel};
use flatmech_study::{Error, Progress};
use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::failure::of_study;
use crate::model::Value;
use crate::simulation::{Plain, Simulation};

fn of_soil(error: flatmech_soil::Error) -> Error {
    match error {
        flatmech_soil::Error::Simulation(error) => error.into(),
        other => other.to_string().into(),
    }
}

fn quantity(name: &str, unit: &str, value: &Value) -> PyResult<f64> {
    let [name, unit, doc] = [name, unit, ""].map(Text::copy);
    value
        .of(&Variable { name, unit, doc, default: 0.0, guess_size: None, datum: Datum::Difference, shown_unit: None })
        .map_err(of_study)
}

fn lengths<const N: usize>(name: &str, values: &[Value]) -> PyResult<[f64; N]> {
    let lengths = values.iter().map(|value| quantity(name, "m", value)).collect::<PyResult<Vec<_>>>()?;
    lengths
        .try_into()
        .map_err(|_| PyValueError::new_err(format!("`{name}` needs {N} lengths, but has {}", values.len())))
}

/// The fields of the package's `Site`.
#[derive(FromPyObject)]
struct Described<'py> {
    corner: Vec<Value>,
    size: Vec<Value>,
    bucket: Option<(Vec<Vec<Value>>, Value)>,
    wheels: Vec<(String, String, Value)>,
    piles: Vec<(Vec<Value>, Value)>,
    bins: Vec<(Vec<Value>, Vec<Value>)>,
    height: Option<Bound<'py, PyAny>>,
}

/// Untouched soil, and the parts of a machine that meet it.
#[pyclass(frozen, module = "flatmech._native")]
pub struct Site {
    soil: flatmech_soil::Soil,
    machine: Machine,
}

fn set(site: &mut flatmech_soil::Site, name: &str, value: &Value) -> PyResult<()> {
    let (material, mut count) = (&mut site.material, site.max_particles as f64);
    let fields = [
        ("spacing", "m", &mut site.spacing),
        ("depth", "m", &mut site.depth),
        ("particle_diameter", "m", &mut site.particle_diameter),
        ("max_particles", "", &mut count),
        ("density", "kg/m^3", &mut material.density),
        ("friction_degrees", "", &mut material.friction_degrees),
        ("cohesion", "Pa", &mut material.cohesion),
        ("bearing_capacity", "Pa", &mut material.bearing_capacity),
        ("max_compaction", "", &mut material.max_compaction),
        ("compaction_pressure", "Pa", &mut material.compaction_pressure),
        ("compaction_depth", "m", &mut material.compaction_depth),
    ];
    let advice = flatmech_dsl::suggest(name, fields.iter().map(|field| field.0));
    let (_, unit, place) = (fields.into_iter().find(|field| field.0 == name))
        .ok_or_else(|| PyValueError::new_err(format!("the soil has no `{name}`{advice}")))?;
    *place = quantity(name, unit, value)?;
    if !(count >= 0.0 && count.fract() == 0.0) {
        return Err(PyValueError::new_err("`max_particles` must be a whole number"));
    }
    site.max_particles = count as usize;
    Ok(())
}

#[pymethods]
impl Site {
    #[new]
    fn new(given: Described<'_>, fields: Vec<(String, Value)>) -> PyResult<Self> {
        let mut site = flatmech_soil::Site::new(lengths("corner", &given.corner)?, lengths("size", &given.size)?);
        fields.iter().try_for_each(|(name, value)| set(&mut site, name, value))?;
        for (center, height) in &given.piles {
            site.piles.push(Pile::new(lengths("center", center)?, quantity("height", "m", height)?));
        }
        for (floor, size) in &given.bins {
            site.bins.push(Bin::new(lengths("floor", floor)?, lengths("size", size)?));
        }
        let mut machine = Machine::default();
        if let Some((profile, width)) = &given.bucket {
            let profile = profile.iter().map(|point| lengths("profile", point)).collect::<PyResult<_>>()?;
            machine.bucket = Some(Bucket::new(profile, quantity("width", "m", width)?));
        }
        for (load, patch, width) in &given.wheels {
            machine.wheels.push(Wheel::new(load, patch, quantity("width", "m", width)?));
        }
        let mut last = Ok(0.0);
        let soil = match &given.height {
            None => flatmech_soil::Soil::new(&site),
            Some(height) => flatmech_soil::Soil::with_heights(&site, |[x, z]| {
                if last.is_ok() {
                    last = height.call1((x, z)).and_then(|height| height.extract());
                }
                last.as_ref().copied().unwrap_or(0.0)
            }),
        };
        last.and(soil.map_err(|error| of_study(of_soil(error)))).map(|soil| Self { soil, machine })
    }
}

/// One simulation's soil.
#[derive(Clone)]
pub struct Ground {
    pub soil: flatmech_soil::Soil,
    coupling: Coupling,
    inputs: Vec<f64>,
}

impl Ground {
    /// Starts the simulation anew on a site.
    pub fn under(simulation: &mut Plain, site: &Site) -> Result<Self, Error> {
        let mut soil = site.soil.clone();
        let coupling = Coupling::new(&site.machine, simulation, &mut soil).map_err(of_soil)?;
        simulation.restart_on(&soil)?;
        Ok(Self { soil, coupling, inputs: vec![0.0; simulation.input_list().len()] })
    }

    /// Moves the soil and the machine on by some steps.
    pub fn step(
        &mut self,
        simulation: &mut Plain,
        steps: u64,
        feed: Feed<'_>,
        progress: &Progress,
    ) -> Result<(), Error> {
        for _ in 0..steps {
            progress.check()?;
            simulation.input_values(&mut self.inputs);
            self.coupling.exchange(simulation, &mut self.soil, &mut self.inputs).map_err(of_soil)?;
            simulation.advance_fed(simulation.settings().step, feed)?;
            if simulation.has_stopped() {
                break;
            }
        }
        Ok(())
    }
}

/// The soil takes no shorter step than the machine's.
pub fn whole_steps(simulation: &Plain, duration: f64) -> Result<u64, Error> {
    let step = simulation.settings().step;
    match steps_in(duration, step) {
        (steps, true) if duration >= 0.0 && duration.is_finite() => Ok(steps),
        _ => {
            Err(format!("on soil, a time must be a whole number of steps of {step} s, and {duration} s is not").into())
        }
    }
}

/// A look at a simulation's soil, as it is at each call.
#[pyclass(frozen, module = "flatmech._native")]
pub struct Soil(pub Py<Simulation>);

impl Soil {
    fn read<T>(&self, py: Python<'_>, look: impl FnOnce(&flatmech_soil::Soil) -> T) -> PyResult<T> {
        let simulation = self.0.try_borrow(py)?;
        simulation
            .ground
            .as_ref()
            .map(|ground| look(&ground.soil))
            .ok_or_else(|| PyValueError::new_err("it has no soil"))
    }
}

#[pymethods]
impl Soil {
    /// The height at any x and z.
    fn height(&self, py: Python<'_>, x: f64, z: f64) -> PyResult<f64> {
        self.read(py, |soil| soil.height([x, z]))
    }

    /// The heights of the grid's points. A row runs along x.
    #[getter]
    fn heights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        self.read(py, |soil| {
            PyArray1::from_slice(py, soil.heights()).reshape([soil.grid().counts[1], soil.grid().counts[0]])
        })?
    }

    /// The x of the grid's columns, and the z of its rows.
    #[getter]
    fn grid<'py>(&self, py: Python<'py>) -> PyResult<[Bound<'py, PyArray1<f64>>; 2]> {
        let grid = self.read(py, flatmech_soil::Soil::grid)?;
        Ok([0, 1]
            .map(|k| PyArray1::from_iter(py, (0..grid.counts[k]).map(|at| grid.corner[k] + at as f64 * grid.spacing))))
    }

    /// The centres of the loose particles, a row for each.
    #[getter]
    fn particles<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        self.read(py, |soil| PyArray1::from_iter(py, soil.particles().flatten()).reshape([soil.particles().len(), 3]))?
    }

    /// The mass in the bucket and heaped on it.
    #[getter]
    fn bucket_mass(&self, py: Python<'_>) -> PyResult<f64> {
        self.read(py, flatmech_soil::Soil::bucket_mass)
    }

    /// The mass at rest in each bin.
    #[getter]
    fn bin_masses(&self, py: Python<'_>) -> PyResult<Vec<f64>> {
        self.read(py, |soil| soil.bin_masses().collect())
    }

    /// The mass of all the soil.
    #[getter]
    fn mass(&self, py: Python<'_>) -> PyResult<f64> {
        self.read(py, flatmech_soil::Soil::mass)
    }
}
