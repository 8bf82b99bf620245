//! Keeps a run of any length in a fixed room, by halving what is kept whenever the room is full.

/// A peak between two rows gets a row of its own if it stands out by this share of its signal's range.
const VISIBLE: f64 = 1e-3;

/// The least and the greatest of one signal over a stretch of time.
#[derive(Clone, Copy)]
struct Extremes {
    low: f64,
    high: f64,
    low_comes_first: bool,
}

impl Extremes {
    fn of(value: f64) -> Self {
        Self { low: value, high: value, low_comes_first: true }
    }

    fn then(self, later: Self) -> Self {
        if self.low.is_nan() {
            return later;
        }
        let low_comes_first = match (later.low < self.low, later.high > self.high) {
            (false, false) => self.low_comes_first,
            (true, true) => later.low_comes_first,
            (_, later_high) => later_high,
        };
        Self { low: self.low.min(later.low), high: self.high.max(later.high), low_comes_first }
    }
}

struct Stretch {
    times: [f64; 2],
    rows: u64,
    signals: Vec<Extremes>,
}

impl Stretch {
    fn extend(&mut self, end: f64, rows: u64, later: impl Iterator<Item = Extremes>) {
        (self.times[1], self.rows) = (end, self.rows + rows);
        self.signals.iter_mut().zip(later).for_each(|(signal, later)| *signal = signal.then(later));
    }

    /// How many points stand for it in a plot.
    fn points(&self) -> usize {
        self.rows.min(2) as usize
    }
}

/// The least and the greatest of a whole signal, each with the time at which it first came.
#[derive(Clone, Copy)]
pub struct Peaks {
    pub low: [f64; 2],
    pub high: [f64; 2],
}

/// Signals cut into equal stretches, of which each keeps its peaks.
pub struct Envelope {
    stretches: Vec<Stretch>,
    most_stretches: usize,
    rows_in_stretch: u64,
    peaks: Vec<Peaks>,
    last_row: Vec<f64>,
}

impl Envelope {
    pub fn new(most_points: usize) -> Self {
        Self {
            stretches: Vec::new(),
            most_stretches: (most_points / 4).max(1) * 2,
            rows_in_stretch: 1,
            peaks: Vec::new(),
            last_row: Vec::new(),
        }
    }

    /// Adds a row, after those moments since the last at which a signal peaks. They hold the signals from `first` on.
    pub fn push_after<'m>(
        &mut self,
        moments: impl Iterator<Item = (f64, &'m [f64])>,
        first: usize,
        time: f64,
        row: &[f64],
    ) {
        let (moments, mut peaking): (Vec<_>, Vec<usize>) = (moments.collect(), Vec::new());
        for signal in 0..moments.first().map_or(0, |moment| moment.1.len()) {
            let (ends, value) =
                ([self.last_row.get(first + signal), row.get(first + signal)], |at: usize| moments[at].1[signal]);
            let range = self.peaks.get(first + signal).map_or(0.0, |peaks| peaks.high[0] - peaks.low[0]);
            for sign in [-1.0, 1.0] {
                let top = (0..moments.len()).max_by(|&a, &b| (sign * value(a)).total_cmp(&(sign * value(b))));
                let stands_out =
                    |at: &usize| ends.iter().flatten().all(|end| sign * (value(*at) - **end) > VISIBLE * range);
                peaking.extend(top.filter(stands_out));
            }
        }
        for (_, (time, values)) in moments.into_iter().enumerate().filter(|it| peaking.contains(&it.0)) {
            let mut row = row.to_vec();
            row[first..][..values.len()].copy_from_slice(values);
            self.push(time, &row);
        }
        self.push(time, row);
        row.clone_into(&mut self.last_row);
    }

    pub fn push(&mut self, time: f64, row: &[f64]) {
        self.peaks.resize(row.len(), Peaks { low: [f64::INFINITY, time], high: [f64::NEG_INFINITY, time] });
        for (peaks, &value) in self.peaks.iter_mut().zip(row) {
            peaks.low = if value < peaks.low[0] { [value, time] } else { peaks.low };
            peaks.high = if value > peaks.high[0] { [value, time] } else { peaks.high };
        }
        let signals = row.iter().copied().map(Extremes::of);
        if let Some(last) = self.stretches.last_mut().filter(|last| last.rows < self.rows_in_stretch) {
            return last.extend(time, 1, signals);
        }
        if self.stretches.len() == self.most_stretches {
            let mut old = std::mem::take(&mut self.stretches).into_iter();
            while let (Some(mut first), Some(second)) = (old.next(), old.next()) {
                first.extend(second.times[1], second.rows, second.signals.into_iter());
                self.stretches.push(first);
            }
            self.rows_in_stretch *= 2;
        }
        self.stretches.push(Stretch { times: [time; 2], rows: 1, signals: signals.collect() });
    }

    pub fn times(&self) -> impl Iterator<Item = f64> {
        self.stretches.iter().flat_map(|stretch| stretch.times.into_iter().take(stretch.points()))
    }

    /// Whether some rows are lost, so that each pair of points tells only of its stretch's range.
    pub fn is_thinned(&self) -> bool {
        self.rows_in_stretch > 2
    }

    /// Nothing, unless the signal has had a finite value.
    pub fn peaks(&self, index: usize) -> Option<Peaks> {
        self.peaks.get(index).copied().filter(|peaks| peaks.low[0].is_finite() && peaks.high[0].is_finite())
    }

    /// The lower or the upper edge of a band, for each time. A thinned one holds all that its stretch did.
    pub fn edge(&self, index: usize, is_upper: bool) -> impl Iterator<Item = f64> {
        let outermost = self.stretches.iter().flat_map(move |stretch| {
            let Extremes { low, high, .. } = stretch.signals[index];
            std::iter::repeat_n(if is_upper { high } else { low }, stretch.points())
        });
        outermost.zip(self.signal(index)).map(|(outermost, own)| if self.is_thinned() { outermost } else { own })
    }

    /// One value for each time: every stretch's two extremes, in the order in which they came.
    pub fn signal(&self, index: usize) -> impl Iterator<Item = f64> {
        self.stretches.iter().flat_map(move |stretch| {
            let Extremes { low, high, low_comes_first } = stretch.signals[index];
            if low_comes_first { [low, high] } else { [high, low] }.into_iter().take(stretch.points())
        })
    }
}

/// Evenly spaced picks from a sequence.
pub struct Picks<T> {
    pub kept: Vec<T>,
    most: usize,
    stride: u64,
    offered: u64,
}

impl<T> Picks<T> {
    pub fn new(most: usize) -> Self {
        Self { kept: Vec::new(), most: (most / 2).max(1) * 2, stride: 1, offered: 0 }
    }

    /// Calls `item` only if this one is kept.
    pub fn offer(&mut self, item: impl FnOnce() -> T) {
        if self.offered.is_multiple_of(self.stride) {
            if self.kept.len() == self.most {
                self.kept = std::mem::take(&mut self.kept).into_iter().step_by(2).collect();
                self.stride *= 2;
            }
            self.kept.push(item());
        }
        self.offered += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_spike_survives_near_its_time() {
        let mut envelope = Envelope::new(100);
        for step in 0..100_003 {
            let spike = [(31_417, 5.0), (31_418, -7.0), (9, f64::NAN)].into_iter().find(|spike| spike.0 == step);
            envelope.push(step.into(), &[spike.map_or(0.0, |spike| spike.1), -f64::from(step)]);
        }
        let points: Vec<(f64, f64)> = envelope.times().zip(envelope.signal(0)).collect();
        assert!((50..=100).contains(&points.len()));
        let peaks: Vec<&(f64, f64)> = points.iter().filter(|point| point.1 != 0.0).collect();
        assert!(matches!(peaks[..], [&(before, 5.0), &(after, -7.0)] if before <= 31_417.0 && after >= 31_418.0));
        assert!(envelope.times().zip(envelope.signal(1)).all(|(time, falling)| falling == -time));
    }

    #[test]
    fn picks_stay_evenly_spaced() {
        let mut picks = Picks::new(10);
        (0..100).for_each(|item| picks.offer(|| item));
        assert_eq!(picks.kept, [0, 16, 32, 48, 64, 80, 96]);
    }
}
