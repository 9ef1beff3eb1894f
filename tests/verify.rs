//! `verify` passes, and fails when it should.

use labelfree::verify::{self, Check};
use labelfree::{Fitter, Prior, Recording};
use labelfree_core::Kernel;
use rand::RngExt;

use crate::support::{Folder, names, rng};

#[test]
fn the_command_passes_on_every_kernel() {
    let run = Folder::new().run("verify --seed 1 --json");
    let result = run.json();
    assert!(run.status == 0 && result["passed"] == true, "{result}");
    let checks = result["checks"].as_array().unwrap().iter();
    let gradients = checks.filter(|check| check["quantity"] == "gradient of (4), predictor");
    assert!(gradients.map(|check| &check["kernel"]).eq(Kernel::available().map(Kernel::name)));
}

#[test]
fn one_wrong_entry_of_one_gradient_fails_that_check_alone() {
    let (cases, kernel) = (verify::built_in(0).unwrap(), Kernel::best().name());
    for quantity in ["gradient of (1)", "gradient of (4), predictor", "gradient of (4), generator"]
    {
        for factor in [1.01, -1.0, 0.0, f64::NAN] {
            let mut cases = cases[..1].to_vec();
            let mut comparisons = cases[0].comparisons.iter_mut();
            let gradient = comparisons.find(|c| (c.quantity, c.kernel) == (quantity, kernel));
            gradient.unwrap().found[0] *= factor;
            let failed = verify::summarise(&cases).into_iter().filter(|check| !check.passes());
            assert!(failed.map(|check| (check.quantity, check.kernel)).eq([(quantity, kernel)]));
        }
    }
}

#[test]
fn a_fitted_model_passes_on_its_inputs() {
    let cycle = [0.8, 0.2, 0.0, 0.0, 0.6, 0.4, 0.1, 0.0, 0.9];
    let (prior, rng) = (Prior::from_matrix(names(3), &cycle).unwrap(), &mut rng(0));
    let mut values: Vec<f32> =
        (0..600).map(|t| (t / 14 % 3) as f32 + rng.random::<f32>()).collect();
    values[7] = f32::NAN;
    let frames = Recording::from_frames(["x", "y"], values).unwrap();
    let symbols =
        Recording::from_symbols((0..300).map(|t| ["p", "q", "r", ""][t / 5 % 4])).unwrap();
    for inputs in [frames, symbols] {
        let fit = Fitter::new(&prior).fit(&inputs).unwrap();
        let checks = verify::summarise(&verify::of_model(fit.forced(), &inputs).unwrap());
        assert!(checks.iter().all(Check::passes), "{checks:?}");
        assert!(checks.iter().any(|check| check.quantity == "evidence"));
    }
}
