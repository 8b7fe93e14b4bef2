//! Arithmetic on columns, as a tree that can be cut and grafted.

use crate::kernels::simd;

/// A formula's symbols in prefix order, so that every subtree is a slice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula(pub(super) Vec<Symbol>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Column(usize),
    Add,
    Subtract,
    Multiply,
    Divide,
    Abs,
    Root,
    Log,
}

impl Symbol {
    /// As often as each is drawn.
    pub const FUNCTIONS: [Self; 10] = {
        use Symbol::*;
        [Add, Subtract, Multiply, Multiply, Multiply, Divide, Divide, Abs, Root, Log]
    };

    pub fn arity(self) -> usize {
        match self {
            Self::Column(_) => 0,
            Self::Abs | Self::Root | Self::Log => 1,
            _ => 2,
        }
    }
}

impl Formula {
    /// Where the subtree that starts at `start` ends.
    pub(super) fn end(&self, start: usize) -> usize {
        let (mut end, mut open) = (start, 1);
        while open > 0 {
            (open, end) = (open + self.0[end].arity() - 1, end + 1);
        }
        end
    }

    /// With `branch` in place of the subtree at `start`.
    pub(super) fn grafted(&self, start: usize, branch: &[Symbol]) -> Self {
        Self([&self.0[..start], branch, &self.0[self.end(start)..]].concat())
    }

    fn fold<T>(&self, mut visit: impl FnMut(Symbol, &mut dyn FnMut() -> T) -> T) -> T {
        let mut stack = Vec::new();
        for &symbol in self.0.iter().rev() {
            let value = visit(symbol, &mut || stack.pop().expect("a function has its arguments"));
            stack.push(value);
        }
        stack.pop().expect("a formula has a symbol")
    }

    /// NaN where its SQL gives null.
    pub(super) fn values(&self, columns: &[&[f64]]) -> Vec<f64> {
        use std::borrow::Cow;
        let values = self.fold::<Cow<'_, [f64]>>(|symbol, next| {
            Cow::Owned(match symbol {
                Symbol::Column(index) => return Cow::Borrowed(columns[index]),
                Symbol::Add => simd::zip(&next(), &next(), |a, b| a + b),
                Symbol::Subtract => simd::zip(&next(), &next(), |a, b| a - b),
                Symbol::Multiply => simd::zip(&next(), &next(), |a, b| a * b),
                Symbol::Divide => simd::zip(&next(), &next(), |a, b| if b == 0.0 { f64::NAN } else { a / b }),
                Symbol::Abs => simd::map(&next(), f64::abs),
                Symbol::Root => simd::map(&next(), |x| x.abs().sqrt()),
                Symbol::Log => simd::map(&next(), |x| libm::log(1.0 + x.abs())),
            })
        });
        values.into_owned()
    }

    /// `spell` gives a column as SQL names it.
    pub fn sql(&self, spell: impl Fn(usize) -> String) -> String {
        const TIGHTEST: u8 = 2;
        let text = self.fold::<(String, u8)>(|symbol, next| {
            let (sign, binding) = match symbol {
                Symbol::Column(index) => return (spell(index), TIGHTEST),
                Symbol::Abs => return (format!("abs({})", next().0), TIGHTEST),
                Symbol::Root => return (format!("sqrt(abs({}))", next().0), TIGHTEST),
                Symbol::Log => return (format!("ln(1 + abs({}))", next().0), TIGHTEST),
                Symbol::Add => ('+', 0),
                Symbol::Subtract => ('-', 0),
                Symbol::Multiply => ('*', 1),
                Symbol::Divide => ('/', 1),
            };
            let side = |(text, own): (String, u8), least| if own < least { format!("({text})") } else { text };
            (format!("{} {sign} {}", side(next(), binding), side(next(), binding + 1)), binding)
        });
        text.0
    }

    /// The columns that it reads, ascending.
    pub fn columns(&self) -> Vec<usize> {
        let read =
            self.0.iter().filter_map(|symbol| if let Symbol::Column(index) = symbol { Some(*index) } else { None });
        read.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Symbol::*;
    use super::*;

    #[test]
    fn its_text_and_its_values_group_alike() {
        let formula = Formula(vec![Divide, Subtract, Column(0), Column(1), Multiply, Column(1), Root, Column(0)]);
        assert_eq!(formula.sql(|index| ["a", "b"][index].to_owned()), "(a - b) / (b * sqrt(abs(a)))");
        let values = formula.values(&[&[-4.0, 0.0], &[2.0, 1.0]]);
        assert!(values[0] == -1.5 && values[1].is_nan());
        assert_eq!(formula.grafted(1, &[Column(0)]).0[..3], [Divide, Column(0), Multiply]);
    }
}
