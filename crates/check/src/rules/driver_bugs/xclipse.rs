//! Samsung's driver for Xclipse.

use spirv::{Number, StorageClass};

use super::affected::driver;
use super::patterns::*;
use super::*;

const SAMSUNG: Affected = driver(Driver::Samsung);

pub const BUGS: &[Bug] = &[
    bug! {
        "xclipse-shared-atomic-store" on [SAMSUNG], at AtomicStore if stores_to_shared_memory,
        pattern: "an atomic store goes to shared memory",
        effect: "the store is carried out wrongly",
        workaround: "use an atomic exchange, and ignore its result",
        source: "Dawn's PhysicalDeviceVk.cpp, for crbug.com/487773864",
    }
    .with_pass(),
    bug! {
        "xclipse-unsigned-equals-zero" on [SAMSUNG.fixed_in([25, 0, 0])], at IEqual if compares_unsigned_with_zero,
        pattern: "an unsigned value is compared with 0",
        effect: "some uses beside bitwise operations and selects give wrong results",
        workaround: "ask whether the value is less than 1",
        source: "Dawn's PhysicalDeviceVk.cpp, for crbug.com/543420711",
    }
    .common()
    .with_pass(),
];

fn stores_to_shared_memory(module: &Module, store: Instruction) -> bool {
    store.word(0).and_then(|id| module.pointee(id)).is_some_and(|it| it.0 == StorageClass::Workgroup)
}

fn compares_unsigned_with_zero(module: &Module, comparison: Instruction) -> bool {
    numbers_at(module, comparison, 2).is_some_and(|it| it.0 == Number::UINT)
        && comparison.words_from(2).iter().any(|id| module.uniform_literal(*id) == Some(0))
}
