"""Reverses four numbers through shared memory, with wgpu."""

import struct

import wgpu.backends.wgpu_native.extras
from wgpu.utils.compute import compute_with_buffers

SHADER = """
@group(0) @binding(0) var<storage, read_write> output: array<u32>;
var<workgroup> tile: array<u32, 4>;

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) index: u32) {
    tile[index] = index;
    workgroupBarrier();
    output[index] = tile[3 - index];
}
"""

wgpu.backends.wgpu_native.extras.set_instance_extras(backends=["Vulkan"])
outputs = compute_with_buffers({}, {0: (4, "I")}, SHADER, n=1)
print("result", struct.unpack("4I", outputs[0]))
