//! Where each optimiser takes one parameter that starts at zero and meets these slopes.

const EPSILON: f64 = 1e-8;

pub fn sgd(rate: f64, slopes: &[f64]) -> f64 {
    slopes.iter().map(|g| rate * g).sum()
}

pub fn adagrad(rate: f64, slopes: &[f64]) -> f64 {
    let squares = |t: usize| slopes[..=t].iter().map(|g| g * g).sum::<f64>();
    (0..slopes.len()).map(|t| rate * slopes[t] / (squares(t).sqrt() + EPSILON)).sum()
}

/// The corrected running means are written out as the weighted means that they are.
pub fn adam(rate: f64, slopes: &[f64]) -> f64 {
    let mean = |t: usize, decay: f64, power: i32| {
        let weight = |s: usize| decay.powi((t - s) as i32);
        (0..=t).map(|s| weight(s) * slopes[s].powi(power)).sum::<f64>()
            / (0..=t).map(weight).sum::<f64>()
    };
    (0..slopes.len()).map(|t| rate * mean(t, 0.9, 1) / (mean(t, 0.999, 2).sqrt() + EPSILON)).sum()
}
