//! Many simulations of one model, which one call steps across threads.

use flatmech_core::Error;
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use rayon::prelude::*;

use crate::analysis::pool;
use crate::failure::{of_job, of_run, warn};
use crate::setup::Setup;
use crate::simulation::{Plain, Told};

#[pyclass(module = "flatmech._native")]
pub struct Fleet {
    setup: Py<Setup>,
    cases: Vec<Plain>,
    threads: Option<usize>,
    /// With the process that it was made in.
    pool: Option<(u32, rayon::ThreadPool)>,
    told: Told,
}

/// Each case's outputs, and the number and message of each whose step failed.
type Stepped<'py> = (Bound<'py, PyArray2<f64>>, Vec<(usize, String)>);

#[pymethods]
impl Fleet {
    #[new]
    fn new(py: Python<'_>, setup: Py<Setup>, count: usize, threads: Option<usize>) -> PyResult<Self> {
        let first = py.detach(|| setup.get().start()).map_err(of_run)?;
        warn(py, setup.get().model.start_warnings(first.point()))?;
        Ok(Self { setup, cases: vec![first; count], threads, pool: None, told: Told::default() })
    }

    /// Each case's state.
    fn to_bytes<'py>(&self, py: Python<'py>) -> Vec<Bound<'py, PyBytes>> {
        self.cases.iter().map(|case| PyBytes::new(py, &case.to_bytes())).collect()
    }

    fn restore(&mut self, stored: Vec<PyBackedBytes>) -> PyResult<()> {
        let restored = self.cases.iter_mut().zip(stored).try_for_each(|(case, bytes)| case.restore(&bytes));
        restored.map_err(|error| PyValueError::new_err(error.to_string()))
    }

    /// Starts anew each case that has parameters in `restarts`, and moves the others on by `duration`, each with its row
    /// of `inputs`. An input that is NaN follows the cycle.
    fn advance<'py>(
        &mut self,
        py: Python<'py>,
        duration: f64,
        inputs: PyReadonlyArray2<'py, f64>,
        restarts: Vec<Option<Vec<f64>>>,
    ) -> PyResult<Stepped<'py>> {
        let (setup, count, inputs) =
            (self.setup.get(), self.cases.len(), inputs.as_array().as_standard_layout().into_owned());
        let layout = setup.description().layout;
        if inputs.dim() != (count, layout.inputs)
            || restarts.len() != count
            || restarts.iter().flatten().any(|it| it.len() != layout.params)
        {
            return Err(PyValueError::new_err("one row for each case"));
        }
        // One case needs no threads. A forked process has none of its parent's, and must not wait for them to end.
        if count > 1 && self.pool.as_ref().is_none_or(|(maker, _)| *maker != std::process::id()) {
            std::mem::forget(self.pool.replace((std::process::id(), pool(self.threads).map_err(of_job)?)));
        }
        let told = &self.told;
        let go = |(index, case): (usize, &mut Plain)| -> Result<(Vec<f64>, Option<Error>, bool), Error> {
            let mut failure = None;
            match &restarts[index] {
                Some(params) => *case = setup.start_with(params)?,
                None => {
                    failure = case.advance_holding(duration, inputs.row(index).as_slice().unwrap_or_default()).err()
                }
            }
            let mut outputs = vec![0.0; layout.outputs];
            case.output_values(&mut outputs);
            Ok((outputs, failure, !told.clone().news(case).is_empty()))
        };
        let (cases, pool) = (&mut self.cases, &self.pool);
        let results: Result<Vec<_>, Error> = py.detach(|| match pool {
            Some((_, pool)) => pool.install(|| cases.par_iter_mut().enumerate().with_max_len(1).map(go).collect()),
            None => cases.iter_mut().enumerate().map(go).collect(),
        });
        let (mut outputs, mut failures) = (Vec::with_capacity(count * layout.outputs), Vec::new());
        for (index, (own, failure, has_news)) in results.map_err(of_run)?.into_iter().enumerate() {
            outputs.extend(own);
            failures.extend(failure.map(|failure| (index, failure.to_string())));
            if has_news {
                warn(py, self.told.news(&self.cases[index]))?;
            }
        }
        Ok((outputs.into_pyarray(py).reshape([count, layout.outputs])?, failures))
    }
}
