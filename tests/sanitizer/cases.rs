//! Shaders that are faulty or correct by their data. `P` is 1 for the faulty run, and 0 for the correct one.

use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Case {
    pub stage: &'static str,
    /// Declarations, and then the body of `main` after a `main:`. The line to be named ends in `// here`.
    pub source: &'static str,
    /// The short id, and words of the message. A case without them has no fault with any data.
    pub expected: Option<(&'static str, &'static str)>,
    /// Features and extensions.
    pub needs: &'static str,
}

const fn faulty(id: &'static str, words: &'static str, source: &'static str) -> Case {
    Case { expected: Some((id, words)), ..plain(source) }
}

pub const fn plain(source: &'static str) -> Case {
    Case { stage: "comp", source, expected: None, needs: "" }
}

impl Case {
    pub const fn in_stage(self, stage: &'static str) -> Self {
        Self { stage, ..self }
    }

    const fn needing(self, needs: &'static str) -> Self {
        Self { needs, ..self }
    }

    pub fn text(&self) -> String {
        const EXTENSIONS: &str = "EXT_nonuniform_qualifier EXT_buffer_reference_uvec2 EXT_buffer_reference KHR_shader_subgroup_shuffle \
            KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_ballot KHR_shader_subgroup_quad EXT_demote_to_helper_invocation \
            EXT_shader_explicit_arithmetic_types";
        let (extension, own) = match self.stage {
            "comp" => ("", "layout(local_size_x = 64) in;\n#define id gl_GlobalInvocationID.x"),
            "frag" => ("", "layout(location = 0) out vec4 color;\n#define id uint(gl_FragCoord.x)"),
            "mesh" | "task" => ("EXT_mesh_shader", ""),
            "rgen" => ("EXT_ray_tracing", ""),
            _ => ("", ""),
        };
        let extensions: String = EXTENSIONS
            .split_whitespace()
            .chain(extension.split_whitespace())
            .map(|it| format!("#extension GL_{it} : enable\n"))
            .collect();
        let (declarations, body) = self.source.split_once("main:").unwrap_or(("", self.source));
        format!(
            "#version 460\n{extensions}{own}
layout(binding = 0) readonly buffer Source {{ uint src[]; }};
{}
layout(binding = 3) uniform Constants {{ uvec4 constants[8]; }};
layout(binding = 4) uniform sampler2D picture;
layout(push_constant) uniform Push {{ uint P; uint zeros[3]; uvec2 address; }};
{declarations}
void main() {{
{body}
}}",
            if matches!(self.stage, "comp" | "rgen") {
                "layout(binding = 1) buffer Destination { uint dst[]; };"
            } else {
                ""
            }
        )
    }

    pub fn program(&self) -> Option<Program> {
        Program::around(self.stage, glsl::compile(self.stage, &self.text(), &["-g"])?, &[])
    }
}

pub const ALL: [&[Case]; 8] = [BOUNDS, LOOPS, MATH, UNINITIALIZED, UNIFORMITY, RACES, ADDRESSES, STAGES];

const MANY: &str = "shaderStorageBufferArrayDynamicIndexing runtimeDescriptorArray shaderStorageBufferArrayNonUniformIndexing";

#[rustfmt::skip]
pub const BOUNDS: &[Case] = &[
    faulty("array-bounds", "the local %table: index 9 of 8", "
        uint table[8]; for (uint i = 0; i < 8; i++) table[i] = src[i];
        dst[id] = table[9 * P]; // here"),
    faulty("array-bounds", "index -1 of 4", "
        uint table[4] = uint[](1, 2, 3, 4);
        table[-int(P)] += id; // here
        dst[id] = table[0];"),
    faulty("array-bounds", "%table: index 4 of 4", "uint table[4] = uint[](1, 2, 3, 4); main: dst[id] = table[3 + P]; // here"),
    faulty("array-bounds", "the shared %tile: index 64 of 64", "shared uint tile[64]; main:
        tile[id + P] = id; // here
        barrier(); dst[id] = tile[63];"),
    faulty("array-bounds", "the push constant %Push: index 3 of 3", "dst[id] = zeros[2 + P]; // here"),
    faulty("array-bounds", "(set 0, binding 3): index 8 of 8", "dst[id] = constants[7 + P].y; // here"),
    faulty("array-bounds", "index 8 of 8", "dst[id] = constants[7 + P].y; // here").needing("robustBufferAccess"),
    faulty("array-bounds", "index 4 of 4", "uvec4 lanes = uvec4(id); dst[id] = (lanes + 1)[3 + P]; // here"),
    faulty("array-bounds", "index 2 of 2", "mat2 m = mat2(id); dst[id] = uint(m[1 + P].x); // here"),
    faulty("array-bounds", "index 5 of 5", "layout(constant_id = 0) const uint N = 5; uint sized[N]; main:
        sized[4 + P] = id; // here
        dst[id] = P == 0 ? sized[4] : 0;"),
    faulty("array-bounds", "index 2 of 2", "uint pick(inout uint two[2], uint i) { return two[i]; } // here
        main: uint both[2] = uint[](1, 2); dst[id] = pick(both, 1 + P);"),
    faulty("buffer-bounds", "%Source (set 0, binding 0): index 256 of 256", "dst[id] = src[192 + id + P]; // here"),
    faulty("buffer-bounds", "index 256 of 256", "dst[192 + id + P] = id; // here"),
    faulty("buffer-bounds", "index 300 of 256", "atomicAdd(dst[300 * P], 1); // here"),
    faulty("buffer-bounds", "index 256 of 256", "layout(binding = 5) buffer Many { uint words[]; } many[4]; main:
        dst[id] = many[zeros[0] + 2].words[255 + P]; // here").needing(MANY),
    faulty("descriptor-bounds", "index 4 of 4", "layout(binding = 5) buffer Many { uint words[]; } many[4]; main:
        dst[id] = many[3 + P].words[id]; // here").needing(MANY),
    faulty("descriptor-bounds", "index 7 of 4", "layout(binding = 5) buffer Many { uint words[]; } many[]; main:
        dst[id] = many[nonuniformEXT((id & 1) * (1 + 6 * P))].words[id]; // here").needing(MANY),
    faulty("texel-bounds", "y 16 of 16", "color = texelFetch(picture, ivec2(3, 15 + P), 0); // here").in_stage("frag"),
    faulty("texel-bounds", "x -1 of 16", "color = texelFetchOffset(picture, ivec2(1 - P, 0), 0, ivec2(-1, 0)); // here").in_stage("frag"),
    faulty("texel-bounds", "level 1 of 1", "dst[id] = uint(texelFetch(picture, ivec2(0), int(P)).a); // here"),
    plain("dst[id] = src[192 + id + 64 * P];").needing("robustBufferAccess"),
    plain("dst[id] = uint(texelFetch(picture, ivec2(15 + P), 0).r);").needing("robustImageAccess"),
    plain("uint i = 250 + id; dst[id] = i < src.length() ? src[i] : P;"),
];

#[rustfmt::skip]
pub const LOOPS: &[Case] = &[
    faulty("endless-loop", "more than 2,000,000 turns", "uint sum = 0;
        for (uint i = 0; i < 100; i += 1 - P) sum += src[i]; // here
        dst[id] = sum;"),
    faulty("endless-loop", "turns", "uint i = 0;
        do { i += 1 - P; } while (i < 9); // here
        dst[id] = i;"),
    faulty("endless-loop", "turns", "uint at = 0;
        while (true) { // here
            switch (at) { case 0: at = 2; break; case 1: dst[id] = 7; return; default: at = 1 - P; }
        }"),
    faulty("endless-loop", "turns", "uint sum = 0;
        for (uint i = 0; i < 3; i += 1 - P) // here
            for (uint j = 0; j < 200; j++) sum += src[j];
        dst[id] = sum;"),
    faulty("endless-loop", "turns", "uint sum = 0;
        for (uint i = 0; i < 300; i++)
            for (uint j = 0; j < 3; j += 1 - P) sum += src[j]; // here
        dst[id] = sum;"),
    faulty("endless-loop", "turns", "uint find(uint at) {
            for (;;) { if (src[at] == 5) return at; at += 1 - P; } // here
        }
        main: dst[id] = find(0);"),
    faulty("endless-loop", "turns", "uint last;
        for (uint i = 0;; i += 1 - P) { last = src[i] * 3; if (i == 1) continue; if (last > 9) break; } // here
        dst[id] = last;"),
    faulty("endless-loop", "turns", "float x = 0;
        while (x < 4) x += float(1 - P); // here
        color = vec4(x);").in_stage("frag"),
    plain("uint sum = 0; for (uint i = 0; i < 1000000 + P; i++) sum = sum * 3 + i; dst[id] = sum;"),
    plain("uint sum = 0; for (uint i = 0; i < 1500; i++) for (uint j = 0; j < 1500 + P; j++) sum = sum * 3 + j; dst[id] = sum;"),
];

#[rustfmt::skip]
pub const MATH: &[Case] = &[
    faulty("nan", "Normalize gives", "vec3 way = normalize(vec3(1 - P, 0, 0)); // here
        color = vec4(way * 0.5 + 0.5, 1);").in_stage("frag"),
    faulty("nan", "OpFDiv gives", "float far = 1 / float(1 - P); // here
        color = vec4(far);").in_stage("frag"),
    faulty("nan", "OpFDiv gives", "float near = min(1 / float(zeros[0]), 2.0);
        float share = near * (float(zeros[1]) / float(1 - P)); // here
        color = vec4(share);").in_stage("frag"),
    faulty("nan", "InverseSqrt gives", "void scale(inout vec2 v) {
            v *= inversesqrt(dot(v, v)); // here
        }
        main: vec2 two[2] = vec2[](vec2(1), vec2(1 - P)); scale(two[zeros[0] + 1]);
        color = vec4(two[0], two[1]);").in_stage("frag"),
    faulty("nan", "Bitcast makes", "float given = uintBitsToFloat(P * 0x7fc00000); // here
        color = vec4(given * 2);").in_stage("frag"),
    faulty("nan", "overflowed", "float large = float(P) * 1e30;
        color = vec4(large * large); // here").in_stage("frag"),
    faulty("nan", "comes in from the shared %passed", "shared float passed; main:
        if (id == 0) passed = uintBitsToFloat(P * 0x7fc00000); barrier();
        float taken = passed; // here
        dst[id] = floatBitsToUint(taken + 1);"),
    faulty("nan", "OpFDiv gives", "float mean = float(zeros[0]) / float(1 - P); // here
        dst[id] = floatBitsToUint(mean);"),
    faulty("nan", "OpFDiv gives", "float16_t share = float16_t(zeros[0]) / float16_t(1 - P); // here
        color = vec4(share);").in_stage("frag").needing("shaderFloat16"),
    faulty("division-by-zero", "divided by 0", "dst[id] = src[id] / (1 - P); // here"),
    faulty("division-by-zero", "divided by 0", "ivec2 rest = ivec2(id) % ivec2(3, 1 - P); // here
        dst[id] = rest.x + rest.y;"),
    faulty("undefined-result", "a shift by 32", "uint mask = 1u << (31 + P); // here
        dst[id] = mask - 1;"),
    faulty("undefined-result", "a shift by 64", "uint64_t mask = 1ul << (63 + P); // here
        dst[id] = uint(mask >> 32);").needing("shaderInt64"),
    faulty("undefined-result", "9 bits from bit 24", "dst[id] = bitfieldExtract(src[id], 24, 8 + int(P)); // here"),
    faulty("undefined-result", "the operand -3.0", "uint level = uint(-3 * float(P)); // here
        if (level > 2) dst[id] = 1;"),
    faulty("undefined-result", "the operand 3000000000.0", "dst[id] = int(3e9 * float(P)); // here"),
    faulty("undefined-result", "-1.0 to the power of 2.5", "float shine = pow(1 - 2 * float(P), 2.5); // here
        color = vec4(max(shine, 0));").in_stage("frag"),
    faulty("undefined-result", "bounds from 5 to 4", "dst[id] = clamp(id, 4 + P, 4); // here"),
    faulty("undefined-result", "Sqrt", "color = vec4(sqrt(1 - 2 * float(P))); // here").in_stage("frag"),
    faulty("undefined-result", "Acos", "color = vec4(acos(vec2(0.5, 1 + float(P))), 0, 1); // here").in_stage("frag"),
    faulty("undefined-result", "SmoothStep", "color = vec4(smoothstep(float(P), 1.0, 0.5)); // here").in_stage("frag"),
    faulty("undefined-result", "a shift by 32", "if ((1u << (31 + P)) != 7) discard; // here
        color = vec4(1);").in_stage("frag"),
    faulty("undefined-result", "a shift by 32", "if ((1u << (31 + P)) != 7) demote; // here
        color = vec4(1);").in_stage("frag").needing("shaderDemoteToHelperInvocation"),
    plain("uint count = 31 + P; uint shifted = 1u << count; dst[id] = mix(shifted, 0u, count > 31);"),
    plain("float x = 1 - 2 * float(P); uvec2 both = uvec2(vec2(x, 4)); dst[id] = both.y;"),
    plain("uint wide = 1u << (31 + P); dst[id] = wide & (P - 1);"),
    plain("color = vec4(float(zeros[0]) / float(1 - P)); if (isnan(color.x)) color = vec4(0);").in_stage("frag"),
    plain("color = vec4(float(zeros[0]) / float(1 - P)); if (P == 1) discard;").in_stage("frag"),
    plain("color = vec4(exp2(2 * log2(float(1 - P))));").in_stage("frag"),
    plain("float registers[2]; registers[P] = uintBitsToFloat(~id); dst[id] = floatBitsToUint(registers[P]);"),
    plain("dst[id] = floatBitsToUint(-1 / float(1 - P));"),
    plain("gl_Position = P == 1 ? vec4(0.0 / 0.0) : vec4(gl_VertexIndex); gl_Position.y *= -1;").in_stage("vert"),
];

#[rustfmt::skip]
pub const UNINITIALIZED: &[Case] = &[
    faulty("uninitialized", "the local %value", "uint value; if (id < 64 - P) value = src[id];
        dst[id] = value + 1; // here"),
    faulty("uninitialized", "%total", "uint total; void add(uint x) {
            total += x; // here
        }
        main: if (P == 0) total = 0; add(id); dst[id] = total;"),
    faulty("uninitialized", "the local %table", "uint table[4]; for (uint i = P; i < 4; i++) table[i] = i;
        if (table[id & 3] > 1) dst[id] = 1; // here"),
    faulty("uninitialized", "is used", "void get(out uint x) { if (P == 0) x = 3; } main: uint got;
        get(got); // here
        dst[id] = src[got & 1];"),
    faulty("uninitialized", "the shared %tile", "shared uvec2 tile[64]; main: if (id < 64 - P) tile[id] = uvec2(id); barrier();
        dst[id] = tile[63 - id].y; // here"),
    faulty("uninitialized", "the shared %count", "shared uint count; main:
        if (id == 0 && P == 0) count = 0; barrier(); atomicAdd(count, 1); barrier();
        dst[id] = count; // here"),
    faulty("uninitialized", "the local %tone", "vec4 tone; if (P == 0) tone = vec4(1);
        color = tone; // here").in_stage("frag"),
    plain("uvec4 some; some.xy = uvec2(id, P); uvec4 copy = some + 1; dst[id] = copy.x + copy.y;"),
    plain("uint value; if (P == 0) value = 4; dst[id] = mix(value, 9u, P == 1);"),
    plain("struct Hit { uint kind; float far; }; Hit trace() { Hit hit; hit.kind = P; if (P == 0) hit.far = 2; return hit; }
        main: Hit hit = trace(); if (hit.kind == 0) dst[id] = uint(hit.far);"),
    plain("float whole; float part = modf(2.5 + P, whole); dst[id] = uint(whole + part);"),
    plain("shared uint tile[64]; main: if (id < 32) tile[id] = id; barrier(); uint read = tile[id]; dst[id] = mix(P, read, id < 32);"),
];

#[rustfmt::skip]
pub const UNIFORMITY: &[Case] = &[
    faulty("10149", "beside 1", "layout(binding = 5) buffer Many { uint words[]; } many[4]; main:
        dst[id] = many[id & P].words[id]; // here").needing(MANY),
    faulty("missed-barrier", "16 of 64 invocations are missing", "if (id >= 64 - 16 * P) return;
        barrier(); // here
        dst[id] = 1;"),
    faulty("missed-barrier", "missing", "for (uint i = 0; i < 2 + P * (id & 1); i++)
            barrier(); // here
        dst[id] = 1;"),
    faulty("inactive-lane", "reads lane", "if ((id & P) == 0) dst[id] = subgroupShuffleXor(id, 1); // here"),
    faulty("inactive-lane", "reads lane 40", "dst[id] = subgroupShuffle(id, 40 * P); // here"),
    faulty("inactive-lane", "QuadSwap", "if ((id & P) == 0) dst[id] = subgroupQuadSwapHorizontal(id); // here"),
    plain("layout(binding = 5) buffer Many { uint words[]; } many[4]; main: dst[id] = many[nonuniformEXT(id & P)].words[id];").needing(MANY),
    plain("layout(binding = 5) buffer Many { uint words[]; } many[4]; main:
        for (uint own = id & P; own != 9;) if (own == subgroupBroadcastFirst(own)) { dst[id] = many[own].words[id]; own = 9; }").needing(MANY),
    plain("uint before = subgroupShuffleUp(id, 1); dst[id] = gl_SubgroupInvocationID > 0 ? before : P;"),
    plain("if (P == 1) return; for (uint i = 0; i < 5; i++) barrier(); dst[id] = 1;"),
];

#[rustfmt::skip]
pub const RACES: &[Case] = &[
    faulty("shared-race", "the shared %tile", "shared uint tile[64]; main: tile[id] = 0; barrier();
        tile[id] = id; dst[id] = tile[id ^ P]; // here"),
    faulty("shared-race", "of a group", "shared uint best; main: if (id == 0 || P == 1) best = id; // here
        barrier(); dst[id] = best;"),
    faulty("shared-race", "the shared %sums", "shared uint sums[64]; main: sums[id] = id; barrier();
        for (uint step = 32; step > 0; step /= 2) { if (id < step) sums[id] += sums[id + step]; if (P == 0) barrier(); } // here
        if (id == 0) dst[0] = sums[0];"),
    faulty("shared-race", "the shared %count", "shared uint count; main:
        if (id == 0) count = 0; if (P == 0) barrier(); atomicAdd(count, 1); // here"),
    plain("shared uint flag; main: if (id == 0) flag = 0; barrier(); if (id > P) flag = 1; barrier(); dst[id] = flag;"),
    plain("shared uint count; main: if (id == 0) count = P; barrier(); atomicAdd(count, id); barrier(); dst[id] = count;"),
    
    faulty("shared-race", "the shared %tile", "shared uint tile[64], count; main: count = 0; memoryBarrierShared(); barrier();
        dst[id] = atomicAdd(count, 0); tile[id] = id; dst[id] = tile[id ^ P]; // here"),
plain("shared uint tile[64]; main: tile[id] = id; subgroupBarrier(); dst[id] = tile[id ^ P];"),
    plain("shared uvec2 pairs[32]; main: pairs[id / 2][id & 1] = id + P; barrier(); dst[id] = pairs[id & 31].x;"),
];

const ADDRESS: &str = "bufferDeviceAddress";

#[rustfmt::skip]
pub const ADDRESSES: &[Case] = &[
    faulty("11819", "4 bytes at 0x0", "layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; }; main:
        dst[id] = Word(address * (1 - P)).word; // here").needing(ADDRESS),
    faulty("11819", "no live buffer", "layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; }; main:
        Words(address).words[192 + id + P] = 192 + id; // here").needing(ADDRESS),
    faulty("11819", "no live buffer", "layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; }; main:
        atomicOr(Word(address + uvec2(0, 77 * P)).word, 0); // here").needing(ADDRESS),
    faulty("06315", "no multiple of 16", "layout(buffer_reference, buffer_reference_align = 16) buffer Four { uvec4 four; }; main:
        uvec4 four = Four(address + uvec2(16 + 4 * P, 0)).four; // here
        dst[id] = four.x + four.w;").needing(ADDRESS),
];

#[rustfmt::skip]
pub const STAGES: &[Case] = &[
    faulty("nan", "OpFDiv", "gl_Position = vec4(gl_VertexIndex, 0, 0, 1) / float(1 - P); // here").in_stage("vert"),
    faulty("nan", "OpFDiv", "layout(location = 0) out float share; main: gl_Position = vec4(0);
        share = float(zeros[0]) / float(1 - P); // here").in_stage("vert"),
    faulty("nan", "OpFDiv", "layout(vertices = 3) out; main: gl_TessLevelOuter[0] = 0;
        gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position / float(1 - P); // here")
        .in_stage("tesc").needing("tessellationShader"),
    faulty("buffer-bounds", "index 256", "layout(triangles) in; main: gl_Position = vec4(src[256 * P]); // here")
        .in_stage("tese").needing("tessellationShader"),
    faulty("nan", "OpFDiv", "layout(triangles) in; layout(points, max_vertices = 2) out; main:
        gl_Position = vec4(1) / float(1 - P); // here
        EmitVertex(); gl_Position = vec4(1); EmitVertex();").in_stage("geom").needing("geometryShader"),
    faulty("array-bounds", "index 2 of 2", "taskPayloadSharedEXT uint payload[2]; main: payload[1 + P] = 1; // here
        EmitMeshTasksEXT(0, 1, 1);").in_stage("task").needing("VK_EXT_mesh_shader taskShader meshShader"),
    faulty("nan", "OpFDiv", "layout(points, max_vertices = 1, max_primitives = 1) out; main: SetMeshOutputsEXT(1, 0);
        gl_MeshVerticesEXT[0].gl_Position = vec4(1) / float(1 - P); // here").in_stage("mesh").needing("VK_EXT_mesh_shader meshShader"),
    faulty("buffer-bounds", "index 256", "dst[gl_LaunchIDEXT.x] = src[192 + gl_LaunchIDEXT.x + P]; // here").in_stage("rgen")
        .needing("VK_KHR_ray_tracing_pipeline VK_KHR_acceleration_structure VK_KHR_deferred_host_operations rayTracingPipeline bufferDeviceAddress"),
];
