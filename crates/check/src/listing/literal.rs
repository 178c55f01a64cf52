//! A number of a constant or a switch, in the form that SPIRV-Tools writes and reads back.

use crate::spirv::{Id, Module, Op};

/// `None` for a type other than a plain integer or float, and where the words are not one such number.
pub fn typed(module: &Module, of: Id, words: &[u32]) -> Option<String> {
    let declaration = module.definition(of)?;
    match (declaration.op, declaration.words, words) {
        (Op::TypeInt, [_, 1..=32, 0], [word]) => Some(word.to_string()),
        (Op::TypeInt, [_, 1..=32, 1], [word]) => Some(word.cast_signed().to_string()),
        (Op::TypeInt, [_, 64, 0], &[low, high]) => Some(joined(low, high).to_string()),
        (Op::TypeInt, [_, 64, 1], &[low, high]) => Some(joined(low, high).cast_signed().to_string()),
        (Op::TypeFloat, [_, 16], &[word @ ..=0xffff]) => Some(hexadecimal(word.into(), 5, 10)),
        (Op::TypeFloat, [_, 32], &[word]) => match f32::from_bits(word) {
            value if value.is_normal() || value == 0.0 => decimal(value.into(), 9),
            _ => Some(hexadecimal(word.into(), 8, 23)),
        },
        (Op::TypeFloat, [_, 64], &[low, high]) => match f64::from_bits(joined(low, high)) {
            value if value.is_normal() || value == 0.0 => decimal(value, 17),
            _ => Some(hexadecimal(joined(low, high), 11, 52)),
        },
        _ => None,
    }
}

fn joined(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// As C's `%g`, with that many significant digits.
fn decimal(value: f64, digits: i32) -> Option<String> {
    let scientific = format!("{value:.0$e}", digits as usize - 1);
    let (mantissa, exponent) = scientific.split_once('e')?;
    let exponent: i32 = exponent.parse().ok()?;
    Some(if (-4..digits).contains(&exponent) {
        without_last_zeros(&format!("{value:.0$}", (digits - 1 - exponent) as usize)).into()
    } else {
        format!("{}e{exponent:+03}", without_last_zeros(mantissa))
    })
}

/// Infinity and NaN get the exponent after the largest.
fn hexadecimal(bits: u64, exponent_bits: u32, fraction_bits: u32) -> String {
    let field = |start: u32, width: u32| bits >> start & ((1 << width) - 1);
    let sign = if field(fraction_bits + exponent_bits, 1) == 1 { "-" } else { "" };
    let (exponent, fraction) = (field(fraction_bits, exponent_bits), bits << (u64::BITS - fraction_bits));
    let (exponent, fraction) = match (exponent as i32, fraction.leading_zeros()) {
        (0, u64::BITS) => return format!("{sign}0x0p+0"),
        // A subnormal number is written with its first 1 before the point, too.
        (0, zeros) => (-zeros.cast_signed(), fraction << zeros << 1),
        (exponent, _) => (exponent, fraction),
    };
    let bias = (1 << (exponent_bits - 1)) - 1;
    format!("{sign}0x{}p{:+}", without_last_zeros(&format!("1.{fraction:016x}")), exponent - bias)
}

fn without_last_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}
