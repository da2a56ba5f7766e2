//! SplitMix64 (Steele, Lea and Flood 2014), for results that other programs must be able to repeat.

const GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Debug)]
pub struct SplitMix64(u64);

impl SplitMix64 {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The seed of stream number `index` of those that `domain` names. It has 53 bits, so that any
    /// reader of JSON keeps it exact.
    pub fn subseed(seed: u64, domain: u64, index: u64) -> u64 {
        Self(seed ^ domain ^ index.wrapping_mul(GAMMA)).next_u64() & ((1 << 53) - 1)
    }

    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GAMMA);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    /// Each number below `bound` is as likely as any other. A bound of 0 gives 0.
    pub fn below(&mut self, bound: u64) -> u64 {
        let bound = bound.max(1);
        let last_fair = u64::MAX - bound.wrapping_neg() % bound;
        loop {
            let drawn = self.next_u64();
            if drawn <= last_fair {
                return drawn % bound;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_published_stream() {
        let mut random = SplitMix64::new(0);
        let first = [(); 3].map(|()| random.next_u64());
        assert_eq!(first, [0xE220_A839_7B1D_CDAF, 0x6E78_9E6A_A1B9_65F4, 0x06C4_5D18_8009_454F]);
    }

    #[test]
    fn a_draw_that_would_favour_low_numbers_is_passed_over() {
        assert_eq!(SplitMix64::new(0).below((1 << 63) + 1), 0x6E78_9E6A_A1B9_65F4);
    }
}
