"""Runs two labelled shaders with wgpu, and prints what each has written."""

import wgpu
import wgpu.backends.wgpu_native.extras

SOURCE = """
@group(0) @binding(0) var<storage, read_write> output: array<u32>;

@compute @workgroup_size(1)
fn main() { output[0] = NUMBER; }
"""

# Only with that flag does wgpu hand its labels to Vulkan.
wgpu.backends.wgpu_native.extras.set_instance_extras(
    backends=["Vulkan"], flags=["Debug"]
)
device = wgpu.gpu.request_adapter_sync().request_device_sync()
for label, number in [("sky", "1"), ("water", "2")]:
    module = device.create_shader_module(
        label=label, code=SOURCE.replace("NUMBER", number)
    )
    pipeline = device.create_compute_pipeline(
        label=f"{label} pass", layout="auto", compute={"module": module}
    )
    output = device.create_buffer(size=4, usage="STORAGE|COPY_SRC")
    group = device.create_bind_group(
        layout=pipeline.get_bind_group_layout(0),
        entries=[{"binding": 0, "resource": {"buffer": output}}],
    )
    commands = device.create_command_encoder()
    work = commands.begin_compute_pass()
    work.set_pipeline(pipeline)
    work.set_bind_group(0, group)
    work.dispatch_workgroups(1)
    work.end()
    device.queue.submit([commands.finish()])
    print(label, device.queue.read_buffer(output).cast("I")[0])
