//! Faulty shaders of each kind, and their silent twins.

use super::*;

/// A case with an id has `EITHER(faulty, correct)` in it. What stands before `main:` is global.
macro_rules! cases {
    ($($stage:ident $name:ident: $text:literal $(=> $id:literal)?;)+) => {$(
        #[test]
        fn $name() {
            $(assert_found(stringify!($stage), $text, $id);)?
            assert_silent(stringify!($stage), $text);
        }
    )+};
}

mod descriptors {
    use super::*;

    cases! {
        frag a_constructor_drops_non_uniform:
            "color = texture(EITHER(sampler2D(images[nonuniformEXT(id)], filtering), nonuniformEXT(sampler2D(images[id], filtering))), uv);"
            => "lost-non-uniform";
        frag a_function_drops_non_uniform:
            "vec4 fetch(uint i) { return texture(maps[EITHER(i, nonuniformEXT(i))], uv); } main: color = fetch(nonuniformEXT(id));"
            => "lost-non-uniform";
        comp an_index_from_memory_at_the_id:
            "uint i = uint(data[id]); data[id] = textureLod(maps[EITHER(i, nonuniformEXT(i))], vec2(0), 0).x;"
            => "missing-non-uniform";
        vert by_the_draw_index: "gl_Position = textureLod(maps[gl_DrawID], vec2(0), 0);";
        comp by_the_workgroup_id: "data[id] = textureLod(maps[gl_WorkGroupID.x], vec2(0), 0).x;";
        comp by_a_broadcast: "data[id] = textureLod(maps[subgroupBroadcastFirst(id)], vec2(0), 0).x;";
        comp in_a_waterfall_loop:
            "uint i = nonuniformEXT(id & 3);
             for (;;) { if (subgroupBroadcastFirst(i) == i) { data[id] = textureLod(maps[i], vec2(0), 0).x; break; } }";
        comp in_an_array_of_one: "data[id] = textureLod(only[id >> 6], vec2(0), 0).x;";
        comp inside_a_block: "fixed4[nonuniformEXT(id & 3)] = uint(data[id]);";
        frag a_uniform_index_that_is_called_non_uniform: "color = texture(sampler2D(images[nonuniformEXT(k)], filtering), uv);";
    }
}

mod derivatives {
    use super::*;

    cases! {
        frag a_sample_under_a_branch_on_a_sample:
            "color = texture(maps[0], uv); if (color.a > 0.5) color += EITHER(texture(maps[1], uv), textureLod(maps[1], uv, 0));"
            => "divergent-derivative";
        frag a_sample_after_a_kill_in_a_function:
            "void clip() { if (uv.x < 0) EITHER(discard, demote); } main: clip(); color = texture(maps[0], uv);"
            => "divergent-derivative";
        frag a_loop_that_neighbours_leave_apart:
            "color = vec4(0); for (int i = 0; i < EITHER(uv.x, k); i++) color += texture(maps[0], uv * i);"
            => "divergent-derivative";
        frag under_a_flat_input: "color = vec4(0); if (id > 0) color = texture(maps[0], uv);";
        frag under_front_facing: "color = vec4(0); if (gl_FrontFacing) color = texture(maps[0], uv);";
        frag after_the_merge: "vec2 at = uv; if (uv.x > 0.5) at *= 2; color = texture(maps[0], at);";
        frag that_nobody_uses: "color = vec4(0); if (uv.x > 0.5) { vec4 unused = texture(maps[0], uv); }";
    }
}

mod barriers {
    use super::*;

    cases! {
        comp after_a_return_in_the_last_group:
            "if (gl_GlobalInvocationID.x >= EITHER(1000, 1024)) return; barrier();" => "missed-barrier";
        comp in_a_strided_loop: "for (uint i = id; i < EITHER(100, 128); i += 64) barrier();" => "missed-barrier";
        comp in_a_function_that_some_call: "void sync() { barrier(); } main: if (id < EITHER(32, 64)) sync();" => "missed-barrier";
        comp inside_the_branch_of_a_reduction:
            "for (uint s = 32; s > 0; s >>= 1) { if (id < s) { data[id] += data[id + s]; EITHER(barrier(), 0); } barrier(); }"
            => "missed-barrier";
        comp after_a_bounds_check: "if (EITHER(gl_GlobalInvocationID, gl_WorkGroupID).x >= k) return; barrier();" => "divergent-barrier";
        comp under_a_flag_in_shared_memory:
            "shared bool done; main: if (id == 0) done = data[0] > 0; barrier(); if (done) return; barrier();";
        comp in_a_group_of_one: "layout(local_size_x = 1) in; main: if (gl_GlobalInvocationID.x >= k) return; barrier();";
        comp along_an_axis_of_one: "if (gl_GlobalInvocationID.y >= k) return; barrier();";
        comp by_the_group_from_the_global_id: "if (gl_GlobalInvocationID.x / 64 >= k) return; barrier();";
        comp of_a_subgroup: "if (id < 32) subgroupBarrier();";
        comp of_memory_alone: "if (id < 32) memoryBarrierShared();";
        comp in_a_group_of_a_specialized_size: "layout(local_size_x = 64, local_size_x_id = 0) in; main: if (id < 32) barrier();";
    }
}

mod unwritten {
    use super::*;

    cases! {
        comp a_member: "struct S { float a, b; }; main: S s; s.a = 1; data[0] = EITHER(s.b, s.a);" => "never-written";
        comp an_out_parameter_that_is_left_alone:
            "void get(out float x) { EITHER(0, x = 1); } main: float x; get(x); data[0] = x;" => "never-written";
        comp a_branch: "bool found; main: EITHER(0, found = k > 0); if (found) n = 1;" => "never-written";
        comp an_address: "uint i EITHER(, = 0); data[i] = 1;" => "never-written";
        comp shared_memory: "shared float tile[64]; main: EITHER(0, tile[id] = 1); barrier(); data[id] = tile[63 - id];" => "never-written";
        frag an_alpha: "vec4 c; c.rgb = vec3(uv, 0); EITHER(0, c.a = 1); color = c;" => "never-written";
        frag an_output_that_adds_to_itself: "EITHER(0, color = vec4(0)); color += vec4(uv, uv);" => "never-written";
        vert a_position_without_w: "vec4 p; p.xyz = vec3(1); EITHER(0, p.w = 1); gl_Position = p;" => "never-written";
        comp with_an_initializer: "shared uint zero = {}; float half_ = 0.5; main: data[zero] = half_;";
        comp through_a_pointer_argument: "void set(out float x) { x = 1; } main: float x; set(x); data[0] = x;";
        comp by_modf_and_frexp: "float whole; int exponent; data[0] = modf(data[1], whole) + frexp(data[2], exponent) + whole + exponent;";
        comp by_an_atomic: "shared uint count; main: atomicExchange(count, 1); barrier(); n = count;";
        comp through_an_aliased_block: "shared A { uint a; }; shared B { float b; }; main: a = 1; barrier(); data[0] = b;";
        comp by_a_later_store_of_another_invocation:
            "shared float last; main: for (uint i = 0; i < k; i++) { if (i > 0) data[i] = last; barrier(); last = data[id]; barrier(); }";
        comp a_vector_that_is_filled_in_parts: "vec4 v; v.xy = vec2(data[0]); v.zw = v.yx; data[0] = length(v);";
        comp on_some_paths: "float x; if (k > 0) x = data[1]; if (k > 1) data[0] = x;";
        comp in_an_earlier_round: "float last; for (uint i = 0; i < k; i++) { if (i > 0) data[i] -= last; last = data[i]; }";
        comp an_array_that_a_loop_fills: "float a[4]; for (uint i = 0; i < 4; i++) a[i] = data[i]; data[0] = a[k & 3] + a[3];";
        comp that_goes_nowhere: "float x; float y = x + 1; data[0] = 1;";
        comp a_register_that_is_filled_by_fields: "uint r; r = r & 0xffff0000u | k & 0xffffu; r = r & 0xffffu | k << 16; n = r;";
    }
}

mod constants {
    use super::*;

    cases! {
        comp a_shift_through_a_call: "uint mask(uint bits) { return (k << bits) - 1; } main: n = mask(EITHER(32, 31));" => "shift-range";
        comp an_index_through_a_variable: "uint last = EITHER(4, 3); fixed4[last] = 1;" => "index-range";
        comp a_divisor_through_a_variable: "uint size = EITHER(0, 1); n = k / size;" => "divisor-range";
        comp a_bit_field: "int at = EITHER(28, 24); n = bitfieldExtract(k, at, 8);" => "bit-field-range";
        comp a_default_of_a_specialization: "layout(constant_id = 0) const uint size = 0; main: n = k / size;";
        comp under_a_specialization: "layout(constant_id = 0) const bool wide = true; main: uint bits = 40; if (wide) n = k << bits;";
        comp in_a_dead_branch: "uint bits = 32; if (bits < 32) n = k << bits;";
        comp that_a_selection_drops: "uint bits = 32; n = mix(k << bits, 0, bits >= 32);";
        comp that_nobody_uses: "uint zero = 0; uint unused = k / zero;";
        comp in_a_runtime_array: "data[100000] = 1;";
        comp a_float_by_zero: "float zero = 0; data[0] /= zero;";
    }
}

mod first_turns {
    use super::*;

    cases! {
        comp a_minimum:
            "float best EITHER(, = 1e9); for (uint i = 0; i < k; i++) if (data[i] < best) best = data[i]; data[0] = best;" => "never-written";
        comp a_minimum_from_the_id:
            "float best EITHER(, = 1e9); for (uint i = id; i < n; i += 64) if (data[i] < best) best = data[i]; data[id] = best;" => "never-written";
        comp a_minimum_in_two_loops:
            "float best EITHER(, = 1e9);
             for (int y = 0; y < 3; y++) for (uint x = 0; x < k; x++) if (data[x + y] < best) best = data[x + y];
             data[0] = best;" => "never-written";
        comp a_difference: "float last EITHER(, = 0); for (uint i = 0; i < k; i++) { float own = data[i]; data[i] -= last; last = own; }" => "never-written";
        frag an_out_parameter:
            "void keep(EITHER(out, inout) vec2 best, vec2 hit) { if (hit.x < best.x) best = hit; }
             main: vec2 best = vec2(9); for (int i = 0; i < 3; i++) keep(best, uv * i); color = best.xyxy;" => "never-written";
        frag an_out_parameter_in_a_selection:
            "void keep(EITHER(out, inout) vec2 best, vec2 hit) { best = best.x < hit.x ? best : hit; }
             main: vec2 best = vec2(9); for (int i = 0; i < 20; i++) keep(best, uv * i); color = vec4(best, 0, 1);" => "never-written";
        comp behind_a_test_of_the_counter:
            "float best; for (uint i = 0; i < k; i++) if (i == 0 || data[i] < best) best = data[i]; data[0] = best;";
        comp behind_a_flag:
            "float best; bool found = false;
             for (uint i = 0; i < k; i++) if (data[i] > 0 && (!found || data[i] < best)) { best = data[i]; found = true; }
             if (found) data[0] = best;";
        comp behind_data_of_the_turn: "float last; for (uint i = 0; i < k; i++) { if (data[i] < 0) data[i] = last; last = data[i]; }";
        comp behind_a_first_value_that_is_not_known:
            "float last; for (uint i = k; i < n; i++) { if (i != k) data[i] -= last; last = data[i]; }";
        comp in_an_inner_loop_that_may_start_empty:
            "float last; for (uint i = 0; i < 9; i++) { for (uint j = 0; j < i + k; j++) data[j] -= last; last = data[i]; }";
        comp that_a_selection_replaces: "float best; for (uint i = 0; i < k; i++) { best = mix(min(best, data[i]), data[i], i == 0); data[i] = best; }";
    }
}

mod counters {
    use super::*;

    cases! {
        comp one_turn_too_many: "for (uint i = 0; i EITHER(<=, <) 4; i++) fixed4[i] = k;" => "index-range";
        frag a_counter_that_falls_below_zero:
            "float w[3] = {1, 2, uv.x}; color = vec4(0); for (int i = 2; i >= EITHER(0, 1); i--) color += w[i - 1];" => "index-range";
        comp two_counters: "shared float t[12]; main: if (id == 0) for (int y = 0; y < 3; y++) for (int x = 0; x < 4; x++) t[y * EITHER(5, 4) + x] = 1;" => "index-range";
        comp a_neighbour_past_the_end:
            "shared float t[64]; main: t[id] = data[id]; barrier(); if (id < EITHER(64, 63)) data[id] = t[id + 1];" => "index-range";
        comp a_strided_loop: "shared float t[100]; main: for (uint i = id; i < EITHER(128, 100); i += 64) t[i] = 1;" => "index-range";
        comp behind_a_switch_of_the_program: "shared float t[EITHER(32, 64)]; main: if (k > 0) t[id] = 1;" => "index-range";
        comp after_a_loop_on_data: "shared float t[EITHER(32, 64)]; main: float x = data[id]; while (x > 1) x /= 2; t[id] = x;" => "index-range";
        comp a_counter_that_each_invocation_leaves_with:
            "shared float t[128]; main: uint i = id; while (i < EITHER(65, 64)) i += 64; t[i] = 1;" => "index-range";
        comp an_id_under_a_bound_from_data: "shared float t[32]; main: if (id < k) t[id] = 1;";
        comp an_id_after_a_return: "shared float t[32]; main: if (id >= 32) return; t[id] = 1;";
        comp an_id_that_one_way_limits: "shared float t[32]; main: if (k > 0) { if (id >= 32) return; } t[id] = 1;";
        comp an_id_that_is_clamped: "shared float t[32]; main: t[min(id, 31)] = 1;";
        comp a_loop_that_data_may_end: "for (uint i = 0; i < 8; i++) { if (i >= k) break; fixed4[i] = 1; }";
        comp a_loop_that_a_switch_may_end: "for (uint i = 0; i < 8; i++) { fixed4[i] = 1; if (k > 0) break; }";
        comp a_falling_counter_under_a_bound_from_data: "for (int i = 7; i >= 0; i--) if (i < k) fixed4[i] = 1;";
        comp a_count_of_what_data_chooses: "uint at = 0; for (uint i = 0; i < 8; i++) if (data[i] > 0) fixed4[at++] = i;";
        comp a_bound_that_is_specialized: "layout(constant_id = 0) const uint size = 8; main: for (uint i = 0; i < size; i++) fixed4[i] = 1;";
        comp a_group_that_data_may_skip: "if (gl_WorkGroupID.x > k) fixed4[gl_WorkGroupID.x - 1] = 1;";
    }
}

mod loops {
    use super::*;

    cases! {
        comp a_counter_that_nothing_steps: "uint i = 0; while (i < k) { data[i] += 1; EITHER(0, i++); }" => "endless-loop";
        comp the_wrong_counter: "for (uint y = 0; y < k; y++) for (uint x = 0; x < k; EITHER(y, x)++) data[x] = y;" => "endless-loop";
        comp an_unsigned_counter_that_falls: "for (EITHER(uint, int) i = 7; i >= 0; i--) data[i] = 1;" => "endless-loop";
        comp a_step_of_zero: "uint step = EITHER(0, 1); for (uint i = id; i < k; i += step) data[i] += 1;" => "endless-loop";
        comp two_conditions: "uint i = id; while (i < k && data[i] != 0) { data[i] -= 1; }";
        comp that_waits_for_an_atomic: "while (atomicAdd(n, 0) == 0) {}";
        comp that_an_array_ends: "uint a[2] = {3, 3}; while (a[k & 1] > 0) a[k & 1]--; n = a[0];";
        comp with_a_fixed_exit_that_some_turn_comes_to: "for (uint i = 0; ; i++) { data[i] = 1; if (i > 3) { if (k > 0) break; } }";
        comp that_a_flag_ends: "bool done = false; while (!done) { if (data[0] > 9) done = true; data[0] += 1; }";
        comp that_runs_once: "do { if (k > 0) break; n = 1; } while (false);";
        comp under_a_specialization: "layout(constant_id = 0) const bool hangs = false; main: if (hangs) for (;;) data[0] += 1;";
    }
}

mod races {
    use super::*;

    cases! {
        comp a_neighbours_slot: "shared float t[64]; main: t[id] = data[id]; EITHER(0, barrier()); data[id] = t[id ^ 1];" => "shared-race";
        comp a_memory_barrier_alone:
            "shared float t[64]; main: t[id] = data[id]; EITHER(memoryBarrierShared(), barrier()); data[id] = t[63 - id];" => "shared-race";
        comp two_rounds_of_a_reduction:
            "shared float t[64]; main: t[id] = data[id]; barrier();
             for (uint s = 32; s > 0; s >>= 1) { if (id < s) t[id] += t[id + s]; EITHER(0, barrier()); }
             if (id == 0) data[0] = t[0];" => "shared-race";
        comp a_scan_in_place:
            "shared float t[64]; main: t[id] = data[id]; barrier();
             for (uint s = 1; s < 64; s *= 2) { float x = t[id]; if (id >= s) x += t[id - s]; EITHER(0, barrier()); t[id] = x; barrier(); }
             data[id] = t[id];" => "shared-race";
        comp a_tile_in_a_loop_on_data:
            "shared vec2 t[8][8]; main: for (uint i = 0; i < k; i++) { t[id / 8][id % 8] = vec2(data[i]); EITHER(0, barrier()); data[id] += t[id % 8][id / 8].y; barrier(); }"
            => "shared-race";
        comp a_value_from_the_first_invocation: "shared float x; main: if (id == 0) x = data[0]; EITHER(0, barrier()); data[id] = x;" => "shared-race";
        comp different_values: "shared uint x; main: x = EITHER(id, 7); barrier(); n = x;" => "shared-race";
        comp equal_values: "shared uint x; main: x = k; data[id] = x; x = k;";
        comp own_slots: "shared float t[128]; main: t[2 * id] = data[id]; t[2 * id + 1] = 1; data[id] = t[2 * id] + t[2 * id + 1];";
        comp other_components: "shared vec2 t[64]; main: t[id] = vec2(1); barrier(); t[id].x = data[id]; data[id] = t[63 - id].y;";
        comp atomics: "shared uint x; main: if (id == 0) x = 0; barrier(); atomicAdd(x, id); barrier(); n = x;";
        comp a_subgroup_barrier: "shared float t[64]; main: t[id] = data[id]; subgroupBarrier(); data[id] = t[id ^ 1];";
        comp a_barrier_that_data_decides: "shared float t[64]; main: t[id] = data[id]; if (k > 0) barrier(); data[id] = t[id ^ 1];";
        comp two_ways_of_one_branch: "shared float t[64]; main: t[id] = 0; barrier(); if (k > 0) t[id] = 1; else data[id] = t[id ^ 1];";
        comp a_writer_that_data_chooses: "shared uint x; main: if (data[id] > 0) x = id; barrier(); n = x;";
        comp behind_a_lock:
            "shared uint x, ready; main: if (id == 0) ready = 0; barrier();
             if (id == 0) { x = k; memoryBarrierShared(); atomicExchange(ready, 1); }
             if (id == 63) { while (atomicAdd(ready, 0) == 0) {} memoryBarrierShared(); n = x; }";
    }
}

mod outputs {
    use super::*;

    cases! {
        vert a_position_in_part: "gl_Position.xyz = vec3(k); EITHER(0, gl_Position.w = 1);" => "output-never-written";
        vert a_clip_distance: "out float gl_ClipDistance[EITHER(2, 1)]; main: gl_Position = vec4(1); gl_ClipDistance[0] = 1;" => "output-never-written";
        vert a_cull_distance: "gl_Position = vec4(1); gl_CullDistance[1] = 1; EITHER(0, gl_CullDistance[0] = 1);" => "output-never-written";
        tesc an_outer_level: "gl_TessLevelOuter[0] = 1; EITHER(0, gl_TessLevelOuter[1] = 1);" => "output-never-written";
        geom a_second_vertex: "gl_Position = vec4(1); EmitVertex(); EITHER(0, gl_Position = vec4(2)); EmitVertex();" => "output-never-written";
        geom a_distance_from_before_the_loop:
            "gl_ClipDistance[0] = 1; for (int i = 0; i < 3; i++) { gl_Position = vec4(i); EITHER(0, gl_ClipDistance[0] = 1); EmitVertex(); }"
            => "output-never-written";
        vert distances_that_a_loop_fills: "out float gl_ClipDistance[4]; main: gl_Position = vec4(1); for (int i = 0; i < 4; i++) gl_ClipDistance[i] = i;";
        tesc levels_from_one_invocation: "if (gl_InvocationID == 0) for (int i = 0; i < 4; i++) gl_TessLevelOuter[i] = 1;";
        frag a_color_after_a_return: "if (uv.x < 0) EITHER(return, discard); color = vec4(1);" => "output-on-some-paths";

        frag a_color_in_a_chain_of_branches: "if (k == 0) color = vec4(0); else EITHER(if (k == 1), ) color = uv.xyxy;" => "output-on-some-paths";
        frag a_depth: "if (uv.y < 0) discard; color = vec4(1); EITHER(0, gl_FragDepth = 1); if (uv.x < 0) gl_FragDepth = 0;" => "output-on-some-paths";
        frag two_branches_that_cover_all: "if (k > 0) color = vec4(0); if (k == 0) color = vec4(1);";
        frag a_path_that_demotes: "if (uv.x < 0) demote; else color = vec4(1);";
        frag a_loop_that_always_runs: "for (uint i = 0; i <= k; i++) color = vec4(i);";
    }
}

/// HLSL, which Slang and glslang both read.
mod hlsl {
    use super::*;

    const HEAD: &str =
        "[[vk::binding(0)]] RWStructuredBuffer<float> data; [[vk::binding(1)]] cbuffer Settings { uint k; };
        groupshared float tile[64];";
    const COMPUTE: &str = "[numthreads(64, 1, 1)] void main(uint id : SV_GroupIndex)";
    const VERTEX: &str = "void main(uint id : SV_VertexID, out float4 position : SV_Position)";
    const FRAGMENT: &str = "void main(float4 at : SV_Position, out float4 color : SV_Target)";

    fn by_slang(stage: &str, text: &str, level: &str) -> Option<Vec<u8>> {
        let user = Game::user();
        user.write("a.slang", text);
        let options =
            format!("a.slang -target spirv -profile spirv_1_5 -entry main -stage {stage} {level} -o a.spv");
        Said::by(user.command(machine::program("slangc")?).args(options.split(' '))).expect(0, &[]);
        Some(fs::read(user.path("a.spv")).unwrap())
    }

    fn assert_twins(entry: &str, body: &str, id: &str) -> Option<()> {
        let (stage, ending) = match entry {
            COMPUTE => ("compute", "comp"),
            VERTEX => ("vertex", "vert"),
            _ => ("fragment", "frag"),
        };
        for (body, expected) in spvguard_tests::assembly::twins(body).iter().zip([&[id][..], &[]]) {
            let text = format!("{HEAD}\n{entry} {{\n{body}\n}}");
            for code in
                [by_slang(stage, &text, "-O0")?, glsl::compile(ending, &text, &["-D", "-e", "main", "-Od"])?]
            {
                let [plain, optimized] = hazards_in(code)?;
                assert_eq!(plain, expected, "{body}");
                assert_optimized(&optimized, expected, body);
            }
        }
        None
    }

    #[test]
    fn a_first_turn() {
        let body = "float best{| = 9}; for (uint i = 0; i < k; i++) if (data[i] < best) best = data[i]; data[id] = best;";
        assert_twins(COMPUTE, body, "never-written");
    }

    #[test]
    fn a_counter_and_an_id() {
        assert_twins(
            COMPUTE,
            "for (uint i = 0; i < {2|1}; i++) tile[id + 64 * i] = k; data[id] = tile[id];",
            "index-range",
        );
    }

    #[test]
    fn an_endless_loop() {
        assert_twins(COMPUTE, "for (uint i = id; i < k; {|i++}) data[i] += 1;", "endless-loop");
    }

    #[test]
    fn a_position_without_w() {
        assert_twins(VERTEX, "position.xyz = id; {|position.w = 1;}", "never-written");
    }

    #[test]
    fn a_color_on_one_path() {
        assert_twins(
            FRAGMENT,
            "{|color = 0;} if (at.x > 9) color = at; else if (at.y > 9) color = 1;",
            "output-on-some-paths",
        );
    }

    #[test]
    fn a_race() {
        let body = "tile[id] = data[id]; {|GroupMemoryBarrierWithGroupSync();} data[id] = tile[63 - id];";
        assert_twins(COMPUTE, body, "shared-race");
    }
}

mod members_of_a_struct_value {
    use super::*;

    cases! {
        frag select_their_own_case:
            "struct S { int mode; }; S get() { S s; s.mode = EITHER(3, 2); return s; }
             main: float c; switch (get().mode) { case 2: c = 1.0; break; default: break; } color = vec4(c);"
            => "never-written";
        comp keep_their_64_bits_in_a_shift:
            "struct S { uint64_t v; }; S get() { S s; s.v = 1ul << EITHER(3, 32); return s; } main: n = uint(k / (get().v >> 4));"
            => "divisor-range";
    }
}
