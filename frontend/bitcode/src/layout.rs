//! The target's sizes and alignments, from a module's `datalayout` string.

use crate::fault::{Fault, Result};

pub struct DataLayout {
    pub is_little_endian: bool,
    /// Where an `alloca` is, unless it says otherwise.
    pub stack_space: u32,
    pub struct_alignment: u32,
    /// A later one takes the place of an earlier one.
    rules: Vec<Rule>,
}

#[derive(Clone, Copy)]
struct Rule {
    letter: char,
    /// A pointer's address space, or the width of anything else.
    key: u64,
    bits: u64,
    alignment: u32,
}

/// What LLVM's language reference gives for all that a layout leaves out.
const DEFAULTS: &str =
    "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128";

impl DataLayout {
    pub fn parse(text: &str) -> Result<Self> {
        let rules = Vec::new();
        let mut layout =
            Self { is_little_endian: true, stack_space: 0, struct_alignment: 1, rules };
        for item in DEFAULTS.split('-').chain(text.split('-')) {
            layout.add(item).ok_or_else(|| Fault::damaged("its data layout is malformed"))?;
        }
        Ok(layout)
    }

    fn add(&mut self, item: &str) -> Option<()> {
        let Some(letter) = item.chars().next() else { return Some(()) };
        let mut numbers = item
            .trim_start_matches(char::is_alphabetic)
            .split(':')
            .map(|number| if number.is_empty() { Some(0) } else { number.parse::<u32>().ok() });
        let alignment = |bits: u32| Some((bits / 8).max(1)).filter(|it| it.is_power_of_two());
        match letter {
            'e' | 'E' if item.len() == 1 => self.is_little_endian = letter == 'e',
            'A' => self.stack_space = numbers.next()??,
            'a' => self.struct_alignment = alignment(numbers.nth(1)??)?,
            'p' | 'i' | 'f' | 'v' if item.contains(':') => {
                let key = numbers.next()??.into();
                let bits = if letter == 'p' { numbers.next()??.into() } else { key };
                self.rules.retain(|rule| (rule.letter, rule.key) != (letter, key));
                self.rules.push(Rule {
                    letter,
                    key,
                    bits,
                    alignment: alignment(numbers.next()??)?,
                });
                return (bits > 0 && self.rules.len() <= 256).then_some(());
            }
            _ => {}
        }
        Some(())
    }

    fn rule(&self, letter: char, key: u64) -> Option<&Rule> {
        self.rules.iter().find(|rule| (rule.letter, rule.key) == (letter, key))
    }

    /// The width and the alignment of a pointer.
    pub fn pointer(&self, space: u32) -> (u64, u32) {
        let rule = self.rule('p', space.into()).or(self.rule('p', 0)).expect("it has a default");
        (rule.bits, rule.alignment)
    }

    /// That of the next wider integer that has a rule, or else of the widest.
    pub fn integer_alignment(&self, bits: u64) -> u32 {
        let rules = || self.rules.iter().filter(|rule| rule.letter == 'i');
        let wider = rules().filter(|rule| rule.bits >= bits).min_by_key(|rule| rule.bits);
        wider.or(rules().max_by_key(|rule| rule.bits)).map_or(1, |rule| rule.alignment)
    }

    /// Of a float (`f`) or a vector (`v`). Without a rule it is aligned to its size.
    pub fn natural_alignment(&self, letter: char, bits: u64) -> u32 {
        let natural = bits.div_ceil(8).min(1 << 31).next_power_of_two() as u32;
        self.rule(letter, bits).map_or(natural, |rule| rule.alignment)
    }
}
