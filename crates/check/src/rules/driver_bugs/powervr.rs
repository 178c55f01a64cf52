//! Imagination's driver for PowerVR.

use super::affected::driver;
use super::patterns::*;
use super::*;

pub const BUGS: &[Bug] = &[bug! {
    "powervr-wide-switch" on [driver(Driver::Imagination)], at Switch if spans_signed_range,
    pattern: "the cases of a switch, taken as unsigned, lie about 2^31 or more apart",
    effect: "the switch may be miscompiled",
    workaround: "compare with each value in a chain of ifs",
    source: "Dawn's case_switch_to_if_else.cc, for crbug.com/443906252",
}];

fn spans_signed_range(module: &Module, switch: Instruction) -> bool {
    const NARROWEST: u32 = 0x7fff_fffe;
    let cases = || switch.words_from(2).iter().step_by(2);
    numbers_at(module, switch, 0).is_some_and(|it| it.0.width == 32)
        && cases().min().zip(cases().max()).is_some_and(|(least, most)| most - least >= NARROWEST)
}
