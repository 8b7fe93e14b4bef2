use super::*;
use crate::kernels::random::uniform;

fn steps(means: &[f64]) -> Histogram {
    Histogram::of_amounts(means.iter().map(|mean| (10.0, 10.0 * mean)))
}

#[test]
fn the_greatest_gain_is_cut_first() {
    let histogram = steps(&[0.0, 0.0, 1.0, 1.0, 9.0, 9.0]);
    assert_eq!(histogram.best_first(2, 1.0, None), [4]);
    assert_eq!(histogram.best_first(9, 1.0, None), [2, 4]);
    assert_eq!(histogram.best_first(9, 30.0, None), [3]);
    assert!(steps(&[0.1; 7]).best_first(9, 1.0, None).is_empty());
    assert!(steps(&[]).best_first(9, 1.0, None).is_empty());
    assert_eq!(Histogram::of_classes(&[5, 0, 0, 5, 0, 0, 0, 5, 0, 0, 0, 5], 3).best_first(9, 1.0, None), [2, 3]);
}

#[test]
fn a_monotone_constraint_holds_between_all_neighbours() {
    let histogram = steps(&[9.0, 5.0, 6.0, 1.0]);
    assert_eq!(histogram.best_first(9, 1.0, None), [1, 2, 3]);
    assert_eq!(histogram.best_first(9, 1.0, Some(Monotone::Auto)), [1, 3]);
    assert!(histogram.best_first(9, 1.0, Some(Monotone::Increasing)).is_empty());
}

#[test]
fn a_stored_tree_sends_raw_numbers_where_it_sent_their_bins() {
    let draw = |column, row| Some(uniform(column, row)).filter(|x| (x * 1e4).fract() > 0.1).unwrap_or(f64::NAN);
    let raw = [1, 2].map(|column| (0..2000).map(|row| draw(column, row)).collect::<Vec<_>>());
    let class = |row: usize| if raw[0][row].is_nan() { 2.0 } else { f64::from(raw[1][row] < 0.5) };
    let classes: Vec<f64> = (0..2000).map(class).collect();
    let binned = raw.each_ref().map(|values| BinnedColumn::new(values));
    let growth = Growth { depth: 2, min_leaf: 1, columns_per_split: 2 };
    let grown = grow(&binned.each_ref(), Labels::new(&classes, Some(3)), &[1; 2000], growth, 0);
    let stored: DecisionTree = serde_json::from_str(&serde_json::to_string(&grown.tree).unwrap()).unwrap();
    let (mut shares, mut right) = (vec![None; stored.leaves()], 0);
    for row in 0..2000 {
        let predicted = grown.predict(|column| binned[column].bin(row));
        assert_eq!(*shares[stored.leaf(|column| raw[column][row])].get_or_insert(predicted), predicted);
        right += usize::from(predicted[classes[row] as usize] > 0.5);
    }
    assert!(right > 1980, "{right}");
}
