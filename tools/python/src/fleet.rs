//! Many simulations of one model, which one call steps across threads.

use flatmech_core::internal::Feed;
use flatmech_study::{Error, Progress};
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use rayon::prelude::*;

use crate::failure::{of_study, warn};
use crate::setup::Setup;
use crate::simulation::{Plain, Told};
use crate::soil::{Ground, Site, whole_steps};

#[pyclass(module = "flatmech._native")]
pub struct Fleet {
    setup: Py<Setup>,
    cases: Vec<(Plain, Option<Ground>)>,
    /// With the places whose heights each case reports.
    site: Option<(Py<Site>, Vec<[f64; 2]>)>,
    threads: Option<usize>,
    /// With the process that it was made in.
    pool: Option<(u32, rayon::ThreadPool)>,
    told: Told,
}

/// Each case's outputs, with its bucket's mass and its heights if it has soil; and the number and message of each whose step failed.
type Stepped<'py> = (Bound<'py, PyArray2<f64>>, Vec<(usize, String)>);

#[pymethods]
impl Fleet {
    #[new]
    fn new(
        py: Python<'_>,
        setup: Py<Setup>,
        count: usize,
        threads: Option<usize>,
        site: Option<(Py<Site>, Vec<[f64; 2]>)>,
    ) -> PyResult<Self> {
        let mut first = py.detach(|| setup.get().0.start()).map_err(of_study)?;
        let ground = site.as_ref().map(|site| Ground::under(&mut first, site.0.get())).transpose().map_err(of_study)?;
        warn(py, setup.get().0.model().start_warnings(first.point()))?;
        Ok(Self { setup, cases: vec![(first, ground); count], site, threads, pool: None, told: Told::default() })
    }

    /// Each case's state.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        if self.site.is_some() {
            return Err(PyTypeError::new_err(
                "an environment on soil cannot be pickled or copied, as the soil would be lost",
            ));
        }
        Ok(self.cases.iter().map(|case| PyBytes::new(py, &case.0.to_bytes())).collect())
    }

    /// For each case, whether a `stop when` has ended it.
    fn have_stopped(&self) -> Vec<bool> {
        self.cases.iter().map(|case| case.0.has_stopped()).collect()
    }

    fn restore(&mut self, stored: Vec<PyBackedBytes>) -> PyResult<()> {
        let restored = self.cases.iter_mut().zip(stored).try_for_each(|(case, bytes)| case.0.restore(&bytes));
        restored.map_err(|error| PyValueError::new_err(error.to_string()))
    }

    /// Starts anew each case that has parameters in `restarts`, and moves the others on by `duration`, each with its row
    /// of `inputs`, which has a value for each input that is `acted` on. Any other follows the cycle.
    fn advance<'py>(
        &mut self,
        py: Python<'py>,
        duration: f64,
        acted: Vec<usize>,
        inputs: PyReadonlyArray2<'py, f64>,
        restarts: Vec<Option<Vec<f64>>>,
    ) -> PyResult<Stepped<'py>> {
        let (Setup(study), count, inputs) = (self.setup.get(), self.cases.len(), inputs.as_array().into_owned());
        let layout = study.description().layout;
        if inputs.dim() != (count, acted.len())
            || acted.iter().any(|&input| input >= layout.inputs)
            || restarts.len() != count
            || restarts.iter().flatten().any(|it| it.len() != layout.params)
        {
            return Err(PyValueError::new_err("one row for each case"));
        }
        // One case needs no threads. A forked process has none of its parent's, and must not wait for them to end.
        if count > 1 && self.pool.as_ref().is_none_or(|(maker, _)| *maker != std::process::id()) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0)).build();
            std::mem::forget(self.pool.replace((std::process::id(), pool.map_err(std::io::Error::other)?)));
        }
        let (told, site) = (&self.told, self.site.as_ref().map(|(site, places)| (site.get(), places)));
        let width = layout.outputs + site.map_or(0, |site| 1 + site.1.len());
        let go = |(index, (case, ground)): (usize, &mut (Plain, Option<Ground>))| -> Result<(Vec<f64>, Option<Error>, bool), Error> {
            let mut failure = None;
            if let Some(params) = &restarts[index] {
                *case = study.start_with(params)?;
                *ground = site.map(|site| Ground::under(case, site.0)).transpose()?;
            } else {
                let mut held = vec![None; layout.inputs];
                acted.iter().zip(inputs.row(index)).for_each(|(&input, &value)| held[input] = Some(value));
                failure = match ground {
                    Some(ground) => ground.step(case, whole_steps(case, duration)?, Feed::Holding(&held), &Progress::default()).err(),
                    None => case.advance_fed(duration, Feed::Holding(&held)).err().map(Error::from),
                };
            }
            let mut outputs = vec![0.0; layout.outputs];
            case.output_values(&mut outputs);
            if let Some((Ground { soil, .. }, (_, places))) = ground.as_ref().zip(site) {
                outputs.extend([soil.bucket_mass()].into_iter().chain(places.iter().map(|&place| soil.height(place))));
            }
            Ok((outputs, failure, !told.clone().news(case).is_empty()))
        };
        let (cases, pool) = (&mut self.cases, &self.pool);
        let results: Result<Vec<_>, Error> = py.detach(|| match pool {
            Some((_, pool)) => pool.install(|| cases.par_iter_mut().enumerate().with_max_len(1).map(go).collect()),
            None => cases.iter_mut().enumerate().map(go).collect(),
        });
        let (mut outputs, mut failures) = (Vec::with_capacity(count * width), Vec::new());
        for (index, (own, failure, has_news)) in results.map_err(of_study)?.into_iter().enumerate() {
            outputs.extend(own);
            failures.extend(failure.map(|failure| (index, failure.to_string())));
            if has_news {
                warn(py, self.told.news(&self.cases[index].0))?;
            }
        }
        Ok((outputs.into_pyarray(py).reshape([count, width])?, failures))
    }
}
