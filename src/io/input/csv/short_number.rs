//! Reads the commonest numbers eight digits at a time. Lengths and signs vary at random down a column, so a parser that
//! branches on them spends most of its time on mispredictions.

const ONES: u64 = u64::MAX / 255;
const POWERS: [u64; 17] = {
    let (mut powers, mut index) = ([1; 17], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// Digits with at most one point, of up to 16 characters in all.
pub struct Short {
    digits: u64,
    /// How many of them follow the point.
    decimals: usize,
    pub has_point: bool,
}

impl Short {
    /// Reads the first `length` bytes, which start with a digit.
    #[inline(always)]
    pub fn read(bytes: &[u8; 16], length: usize, point: u8) -> Option<Self> {
        if !(1..=16).contains(&length) {
            return None;
        }
        // Read backwards, the last character is the lowest byte, as the last digit is the lowest in value.
        let values = (u128::from_be_bytes(*bytes) ^ u128::from_be_bytes([b'0'; 16])) >> (8 * (16 - length));
        let (high, low) = (Self::half((values >> 64) as u64, point)?, Self::half(values as u64, point)?);
        (!(high.has_point & low.has_point)).then(|| Self {
            digits: high.digits * POWERS[8 - usize::from(low.has_point)] + low.digits,
            decimals: low.decimals + high.decimals + 8 * usize::from(high.has_point),
            has_point: high.has_point | low.has_point,
        })
    }

    /// Eight characters, each less `0`.
    #[inline(always)]
    fn half(values: u64, point: u8) -> Option<Self> {
        if values == 0 {
            return Some(Self { digits: 0, decimals: 0, has_point: false });
        }
        let others = ((((values & (ONES * 0x7f)) + ONES * 0x76) | values) >> 7) & ONES;
        let after = others.wrapping_sub(1);
        if (others & after) | (values & (others * 0xff)) ^ (others * u64::from(point ^ b'0')) != 0 {
            return None;
        }
        // Without the point, neighbours join in pairs, then fours, then all eight.
        let digits = values & after | (values >> 8) & !after;
        let pairs = digits - (digits >> 8 & 0x00ff_00ff_00ff_00ff) * (256 - 10);
        let fours = pairs - (pairs >> 16 & 0x0000_ffff_0000_ffff) * (65_536 - 100);
        let digits = (fours >> 32) * 10_000 + (fours & 0xffff_ffff);
        Some(Self { digits, decimals: others.trailing_zeros() as usize / 8 % 8, has_point: others != 0 })
    }

    pub fn integer(&self, negative: bool) -> i64 {
        if negative { -(self.digits as i64) } else { self.digits as i64 }
    }

    /// Correctly rounded: with a point there are at most 15 digits, so both operands are exact. The integer -0 is 0.
    pub fn float(&self, negative: bool) -> f64 {
        let size = self.digits as i64 as f64 / POWERS[self.decimals] as i64 as f64;
        f64::from_bits(size.to_bits() | u64::from(negative & (self.has_point | (self.digits != 0))) << 63)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Short;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_the_standard_parser(text in "[0-9]{1,12}[-./:é ]?[0-9.]?[0-9]{0,8}", after in "[ -~]{16}") {
            let read = Short::read(format!("{text}{after}").as_bytes().first_chunk().unwrap(), text.len(), b'.');
            prop_assert_eq!(read.as_ref().map(|short| short.float(false)), text.parse().ok().filter(|_| text.len() <= 16));
            if let Some(short) = read.filter(|short| !short.has_point) {
                prop_assert_eq!(Ok(short.integer(true)), format!("-{text}").parse());
            }
        }
    }
}
