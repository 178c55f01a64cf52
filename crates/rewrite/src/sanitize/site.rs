//! Where a check stands, in one word that a shader can carry.

use spvguard_check::rules::{Rule, running};

/// The numbers are part of the journal's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    ArrayIndex = 1,
    BufferRange,
    DescriptorIndex,
    Texel,
    Loop,
    Division,
    Domain,
    /// A NaN or an infinity that an instruction has computed.
    NonFiniteResult,
    /// One that was loaded or sampled.
    NonFiniteInput,
    /// One that was an integer's bits.
    NonFiniteBits,
    /// One of which only the way out is known.
    Overflow,
    Unwritten,
    InactiveLane,
    NonUniformIndex,
    MissedBarrier,
    Race,
    Misaligned,
    DanglingAddress,
}

const RULES: [(Check, &Rule); 18] = [
    (Check::ArrayIndex, &running::ARRAY),
    (Check::BufferRange, &running::BUFFER),
    (Check::DescriptorIndex, &running::DESCRIPTOR),
    (Check::Texel, &running::TEXEL),
    (Check::Loop, &running::LOOP),
    (Check::Division, &running::DIVISION),
    (Check::Domain, &running::DOMAIN),
    (Check::NonFiniteResult, &running::NON_FINITE),
    (Check::NonFiniteInput, &running::NON_FINITE),
    (Check::NonFiniteBits, &running::NON_FINITE),
    (Check::Overflow, &running::NON_FINITE),
    (Check::Unwritten, &running::UNWRITTEN),
    (Check::InactiveLane, &running::INACTIVE_LANE),
    (Check::NonUniformIndex, &running::NON_UNIFORM),
    (Check::MissedBarrier, &running::BARRIER),
    (Check::Race, &running::RACE),
    (Check::Misaligned, &running::MISALIGNED),
    (Check::DanglingAddress, &running::DANGLING),
];

/// The low byte is the check, and the rest is the index of an instruction in the program's own module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site(pub u32);

impl Site {
    /// Every site is at least this, since no check stands at a module's first instruction.
    pub(super) const LOWEST: u32 = 1 << 8;
    /// No check has this bit, so a shadow may use it as a flag.
    pub(super) const SPARE_BIT: u32 = 1 << 7;

    pub(super) fn new(instruction: u32, check: Check) -> Self {
        Self(instruction << 8 | check as u32)
    }

    pub fn instruction(self) -> usize {
        (self.0 >> 8) as usize
    }

    /// `None` for a word that no shader of ours has written.
    pub(super) fn check(self) -> Option<(Check, &'static Rule)> {
        RULES.into_iter().find(|it| it.0 as u8 == self.0 as u8)
    }

    pub fn rule(self) -> Option<&'static Rule> {
        Some(self.check()?.1)
    }
}
