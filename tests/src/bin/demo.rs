//! Makes a few faulty shaders. It asks the layer for `refuse` mode, so that none reaches the driver.

use spvguard_tests::assembly::compute;
use spvguard_tests::gpu::{Setup, Stage};
use spvguard_tests::samples;

fn main() {
    let mut setup = Setup::new("VK_EXT_debug_utils");
    setup.layer_settings.push(("mode", "refuse"));
    let gpu = setup.create();
    let is_on = ["VK_INSTANCE_LAYERS", "SPVGUARD"].iter().any(|name| std::env::var_os(name).is_some());
    assert!(is_on, "run the demo with scripts/run.sh");

    gpu.compile(&samples::valid(1)).expect("a valid shader goes through");
    let module = gpu.module(&samples::tiles()).expect("the module is valid until it is specialized");
    gpu.name(module, "light culling");
    let refused = [
        gpu.compute(&Stage::compute(module).values(&[512, 32])).is_err(),
        gpu.module(&samples::member_by_offset(16)).is_err(),
        gpu.module(&compute("cap Int64")).is_err(),
    ];
    drop(gpu);
    println!(
        "demo: {} of {} faulty shaders were refused",
        refused.iter().filter(|it| **it).count(),
        refused.len()
    );
}
