"""Runs shaders that are faulty for the argument 1 and correct for 0, with wgpu."""

import ctypes
import sys

import wgpu.backends.wgpu_native.extras
from wgpu.utils.compute import compute_with_buffers

HEAD = """
@group(0) @binding(0) var<storage, read> fault: u32;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;
var<workgroup> best: u32;

@compute @workgroup_size(16)
fn main(@builtin(local_invocation_index) id: u32) {
"""
BODIES = [
    "output[id] = normalize(vec2(f32(1 - fault), 0)).x;",
    "output[id] = max(pow(1 - 2 * f32(fault), 2.5), 0);",
    "var at = 0u; loop { switch at { case 0: { at = 1 - fault; } default: { return; } } output[id] = 1; }",
    "if id == 0 || fault == 1 { best = id; } workgroupBarrier(); output[id] = f32(best);",
]

wgpu.backends.wgpu_native.extras.set_instance_extras(backends=["Vulkan"])
for body in BODIES:
    compute_with_buffers(
        {0: (ctypes.c_uint32 * 1)(int(sys.argv[1]))},
        {1: (16, "f")},
        HEAD + body + "}",
        n=1,
    )
