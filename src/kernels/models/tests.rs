use super::dense::{into_slopes, sigmoid};
use super::*;
use crate::kernels::random::uniform;

fn one_fold(target: &[f64], classes: Option<usize>) -> Cases {
    Cases { target: target.to_vec(), classes, folds: std::iter::once(0..target.len()).collect() }
}

#[test]
fn the_sigmoid_and_the_log_loss_are_right_to_single_precision() {
    let mut log_odds: Vec<f32> = (-500..500).map(|step| step as f32 / 15.0).collect();
    let exact = |x: f32| 1.0 / (1.0 + libm::exp(-f64::from(x)));
    assert!(log_odds.iter().all(|&x| (f64::from(sigmoid(x)) / exact(x) - 1.0).abs() < 5e-7));
    let want: f64 = log_odds.iter().map(|&x| -libm::log(exact(x))).sum();
    assert!((into_slopes(&mut log_odds, &[1.0; 1000], true) / want - 1.0).abs() < 1e-6);
    assert!((into_slopes(&mut [0.0; 1024], &[1.0; 1024], true) - 1024.0 * std::f64::consts::LN_2).abs() < 1e-9);
}

#[test]
fn metrics_match_hand_arithmetic() {
    let judge = |metric: Metric, cases: &Cases, chances: &[f64]| Tally::pooled(&[metric.tally(cases, 0, chances)]);
    let (binary, chances) = (one_fold(&[0.0, 0.0, 1.0, 1.0], Some(2)), [0.25, 0.5, 0.5, 0.75]);
    assert_eq!(judge(Metric::Auc, &binary, &chances), Some(3.5 / 4.0));
    assert_eq!(judge(Metric::Accuracy, &binary, &chances), Some(0.75));
    assert_eq!(judge(Metric::LogLoss, &binary, &chances), Some(-libm::log(9.0 / 64.0) / 4.0));
    assert_eq!(judge(Metric::Auc, &one_fold(&[1.0], Some(2)), &[0.5]), None);
    let (three, chances) = (one_fold(&[2.0, 0.0], Some(3)), [0.25, 0.25, 0.5, 0.25, 0.5, 0.25]);
    assert_eq!(judge(Metric::Auc, &three, &chances), Some(0.75));
    assert_eq!(judge(Metric::Accuracy, &three, &chances), Some(0.5));
}

#[test]
fn gradients_match_finite_differences() {
    let column = |salt| (0..40).map(|row| 2.0 * uniform(salt, row) as f32 - 1.0).collect::<Vec<_>>();
    let (columns, target) = ([1, 2, 3].map(column), (0..40).map(|row| f64::from(row % 2)).collect::<Vec<_>>());
    for classes in [None, Some(2)] {
        let cases = one_fold(&target, classes);
        for architecture in [
            Architecture::Factors { field_of: vec![0; 3], fields: 1, factors: 2 },
            Architecture::Factors { field_of: vec![0, 1, 1], fields: 2, factors: 2 },
            Architecture::Network { units: 3 },
        ] {
            let model =
                Interactions { design: Design::new(&cases, columns.iter().map(Vec::as_slice)), architecture, salt: 7 };
            let at = |x: &[f64]| model.sweep(0, &cases.folds, &[0, 1, 2], x);
            for (index, slope) in at(&model.start()).1.into_iter().enumerate() {
                let [low, high] = [-0.01, 0.01].map(|step| {
                    let mut moved = model.start();
                    moved[index] += step;
                    at(&moved).0
                });
                assert!(((high - low) / 0.02 - slope).abs() < 2e-3, "{index}: {slope}, {}", (high - low) / 0.02);
            }
        }
    }
}
