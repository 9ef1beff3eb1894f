//! The textbook recursions of a hidden Markov model, with whole tables.

use serde::Serialize;

use super::normalised;

/// A hidden Markov model and the evidence of one sequence.
#[derive(Clone, Debug, Serialize)]
pub struct Trellis {
    /// For each state: its class, the chance of starting in it, and the weight of ending in it.
    pub labels: Vec<usize>,
    pub starts: Vec<f64>,
    pub ends: Vec<f64>,
    /// From, to, and the chance of that move.
    pub moves: Vec<(usize, usize, f64)>,
    /// Added to the chance of every start, and of every move from any state to any state.
    pub stray: f64,
    /// The likelihood of each class at each frame.
    pub evidence: Vec<Vec<f64>>,
    /// No class counts as less than this much of a frame's likeliest.
    pub floor: f64,
}

impl Trellis {
    fn seen(&self, t: usize) -> Vec<f64> {
        let least = self.floor * self.evidence[t].iter().copied().fold(0.0, f64::max);
        self.labels.iter().map(|&class| self.evidence[t][class].max(least)).collect()
    }

    /// `p(state at t | frames up to t)` for each frame, and the log-likelihood of all frames.
    fn forward(&self) -> (Vec<Vec<f64>>, f64) {
        let (mut alphas, mut log_likelihood) = (Vec::<Vec<f64>>::new(), 0.0);
        for t in 0..self.evidence.len() {
            let mut arriving = vec![self.stray; self.labels.len()];
            match alphas.last() {
                None => arriving.iter_mut().zip(&self.starts).for_each(|(a, start)| *a += start),
                Some(alpha) => {
                    self.moves.iter().for_each(|&(from, to, p)| arriving[to] += alpha[from] * p);
                }
            }
            let joint = product(&arriving, &self.seen(t));
            log_likelihood += joint.iter().sum::<f64>().ln();
            alphas.push(normalised(joint));
        }
        (alphas, log_likelihood)
    }

    /// From `p(later frames | state at t)` to the same for frame `t − 1`, on any scale.
    fn backward(&self, t: usize, beta: &[f64]) -> Vec<f64> {
        let later = normalised(product(beta, &self.seen(t)));
        let mut earlier = vec![self.stray; self.labels.len()];
        self.moves.iter().for_each(|&(from, to, p)| earlier[from] += p * later[to]);
        earlier
    }

    fn by_class(&self, alpha: &[f64], beta: &[f64]) -> Vec<f64> {
        let mut classes = vec![0.0; self.evidence[0].len()];
        self.labels.iter().zip(product(alpha, beta)).for_each(|(&class, p)| classes[class] += p);
        normalised(classes)
    }

    /// The probability of each class at each frame given all frames, and their log-likelihood.
    pub fn smooth(&self) -> (Vec<Vec<f64>>, f64) {
        let (mut rows, log_likelihood) = self.forward();
        let ending: f64 = product(&rows[rows.len() - 1], &self.ends).iter().sum();
        let mut beta = self.ends.clone();
        for t in (0..rows.len()).rev() {
            rows[t] = self.by_class(&rows[t], &beta);
            beta = self.backward(t, &beta);
        }
        (rows, log_likelihood + ending.ln())
    }

    /// The same given `lag` later frames, and no news of an end. A lag of zero is the filter.
    pub fn fixed_lag(&self, lag: usize) -> Vec<Vec<f64>> {
        let alphas = self.forward().0;
        let posterior = |t: usize| {
            let later = (t + 1..alphas.len().min(t + lag + 1)).rev();
            let beta = later.fold(vec![1.0; self.labels.len()], |beta, s| self.backward(s, &beta));
            self.by_class(&alphas[t], &beta)
        };
        (0..alphas.len()).map(posterior).collect()
    }

    /// The log-probability of the best path of states whose class at each frame is `allowed`.
    pub fn best_path(&self, allowed: impl Fn(usize, usize) -> bool) -> f64 {
        let highest = |logs: &[f64]| logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let mut best: Vec<f64> = self.starts.iter().map(|p| (p + self.stray).ln()).collect();
        for t in 0..self.evidence.len() {
            if t > 0 {
                let mut next = vec![highest(&best) + self.stray.ln(); best.len()];
                for &(from, to, p) in &self.moves {
                    next[to] = next[to].max(best[from] + (p + self.stray).ln());
                }
                best = next;
            }
            for ((log, seen), &class) in best.iter_mut().zip(self.seen(t)).zip(&self.labels) {
                *log += if allowed(t, class) { seen.ln() } else { f64::NEG_INFINITY };
            }
        }
        highest(&best.iter().zip(&self.ends).map(|(log, end)| log + end.ln()).collect::<Vec<_>>())
    }
}

fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}
