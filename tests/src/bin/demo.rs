//! Makes a few faulty shaders, and runs one that hangs. In `refuse` mode none of the first kind reaches the driver.

use spvguard_tests::assembly::compute;
use spvguard_tests::gpu::{Gpu, Setup, Stage};
use spvguard_tests::samples;

/// `for (uint i = 9; i >= 0; i--)` never ends, since an unsigned number is never below 0. This one gives up after ten million
/// turns, so that a GPU on which the sanitizer cannot work survives the demo.
const COUNTDOWN: &str = "
    %i = var Function uint %uint_9; OpName %i \"i\"; OpBranch %head
    %head = OpLabel; %now = OpLoad %uint %i; %goes_on = OpUGreaterThanEqual %bool %now %uint_0
    OpLoopMerge %end %turn None; OpBranchConditional %goes_on %turn %end
    %turn = OpLabel; %less = OpISub %uint %now %uint_1; OpStore %i %less
    %gives_up = OpIEqual %bool %less %uint_4284967296; OpBranchConditional %gives_up %end %head
    %end = OpLabel";

fn main() {
    let mut setup = Setup::new("VK_EXT_debug_utils");
    setup.layer_settings.extend([("mode", "refuse"), ("sanitize", "on"), ("hazards", "off")]);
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
    hang(&gpu);
    drop(gpu);
    println!(
        "demo: {} of {} faulty shaders were refused, and one ran",
        refused.iter().filter(|it| **it).count(),
        refused.len()
    );
}

fn hang(gpu: &Gpu) {
    let pipeline = gpu.compile(&compute(COUNTDOWN)).expect("the shader is valid");
    gpu.name(pipeline, "countdown");
    let buffer = gpu.record(gpu.command_buffer(), &[pipeline]);
    // SAFETY: the objects are this device's, and the shader uses no resource.
    unsafe {
        gpu.device.cmd_dispatch(buffer, 1, 1, 1);
        gpu.device.end_command_buffer(buffer).unwrap();
        gpu.submit(gpu.queue(), buffer, 0).and_then(|()| gpu.device.device_wait_idle()).unwrap();
    }
}
