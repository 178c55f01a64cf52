"""Runs twelve shaders with wgpu. One makes a NaN, unless the argument is "sound". With "hang", that never ends."""

import ctypes
import math
import sys
import time

import wgpu.backends.wgpu_native.extras
from wgpu.utils.compute import compute_with_buffers

SOURCE = """
@group(0) @binding(0) var<storage, read> faulty: u32;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;

@compute @workgroup_size(1)
fn main() { output[0] = normalize(vec2(f32(faulty) - NUMBER, 0)).x; }
"""

wgpu.backends.wgpu_native.extras.set_instance_extras(backends=["Vulkan"])
faulty = (ctypes.c_uint32 * 1)(99 if sys.argv[1] == "sound" else 7)
results = [
    compute_with_buffers(
        {0: faulty}, {1: (1, "f")}, SOURCE.replace("NUMBER", str(number)), n=1
    )[1][0]
    for number in range(12)
]
has_glitch = any(map(math.isnan, results))
print("result:", "glitch" if has_glitch else "fine", flush=True)
if has_glitch and sys.argv[1] == "hang":
    time.sleep(1000)
sys.exit(has_glitch)
