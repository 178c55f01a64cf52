//! Shaders that many tests need.

use spirv::Module;
use spvguard_calls::{MapEntry, Specialization};

use crate::assembly::{compute, shader};

/// A valid compute shader, different for each number.
pub fn valid(number: u32) -> Vec<u8> {
    compute(&format!("%v = var Function uint; OpStore %v %uint_{number}"))
}

/// One that stores a bool into a uint. It gives 08737.
pub fn invalid(number: u32) -> Vec<u8> {
    compute(&format!(
        "%flag = var Function uint; OpName %flag \"flag\"; OpStore %flag %uint_{number}; OpStore %flag %true"
    ))
}

/// A struct's member is chosen by its offset, 16, where its index, 1, belongs. lavapipe crashes on it.
pub fn member_by_offset(index: u32) -> Vec<u8> {
    compute(&format!(
        "%pair = struct v4float uint; %shared = var Workgroup pair; OpName %shared \"shared\"
         %member = OpAccessChain %ptr_Workgroup_uint %shared %uint_{index}; OpStore %member %uint_1"
    ))
}

/// Two tiles of `rows` (constant 0) by `cols` + 1 (constant 1) words in shared memory.
pub fn tiles() -> Vec<u8> {
    compute(
        "%rows = OpSpecConstant %uint 4, SpecId 0; OpName %rows \"rows\"
         %cols = OpSpecConstant %uint 4, SpecId 1; OpName %cols \"cols\"
         %stride = OpSpecConstantOp %uint IAdd %cols %uint_1
         %length = OpSpecConstantOp %uint IMul %rows %stride
         %tile = OpTypeArray %uint %length; OpName %tile \"tile\"
         %a = var Workgroup tile; OpName %a \"tile_a\"
         %b = var Workgroup tile; OpName %b \"tile_b\"",
    )
}

/// A valid shader for the model, with `words` of shared memory.
pub fn with_shared(model: &str, words: u32) -> Vec<u8> {
    shader(model, &format!("%shared = var Workgroup arr{words}_uint"))
}

/// Valid, and about `size` bytes long. `renumber` makes more of its kind.
pub fn large(size: usize) -> Vec<u8> {
    compute(
        &(0..size.div_ceil(4096))
            .map(|index| format!("%s{index} = OpString \"{}\";", "x".repeat(4080)))
            .collect::<String>(),
    )
}

/// Changes the generator's version in the header, which gives another module with the same verdict.
pub fn renumber(code: &mut [u8], number: u16) {
    code[8..10].copy_from_slice(&number.to_le_bytes());
}

/// Each struct holds the last one twice. The validator walks all 2^levels paths.
pub fn endless(levels: u32) -> Vec<u8> {
    let structs: String =
        (1..=levels).map(|level| format!("%s{level} = struct s{0} s{0};", level - 1)).collect();
    compute(&format!("%s0 = struct uint; {structs} %v = var Private s{levels}"))
}

/// Three functions with a fault each: a bool stored into a uint, a late variable, a float added to a uint.
pub const THREE_FAULTS: &str = "
    OpName %store \"store\"; OpName %late \"late\"; OpName %add \"add\"; OpName %flag \"flag\"
    %call_1 = OpFunctionCall %void %store; %call_2 = OpFunctionCall %void %late; %call_3 = OpFunctionCall %void %add
    %store = OpFunction %void None %main_type; %in_store = OpLabel
        %flag = var Function uint; OpStore %flag %true
    OpReturn; OpFunctionEnd
    %late = OpFunction %void None %main_type; %in_late = OpLabel
        %first = OpIAdd %uint %uint_1 %uint_2; %variable = var Function uint
    OpReturn; OpFunctionEnd
    %add = OpFunction %void None %main_type; %in_add = OpLabel
        %sum = OpIAdd %uint %uint_1 %float_2
    OpReturn; OpFunctionEnd";

/// Each constant of the module gets `value` of its id, as far as its type holds that.
pub fn specialization(code: &[u8], mut value: impl FnMut(u32) -> u64) -> Specialization {
    let (words, mut all) = (spirv::words(code), Specialization::default());
    for constant in Module::read(&words).spec_constants() {
        let (constant_id, size) = (constant.constant_id, constant.size());
        let mask = constant.number.map_or(1, |it| u64::MAX >> (64 - it.width));
        if all.entries.iter().all(|it| it.constant_id != constant_id) {
            let value = Some(value(constant_id) & mask);
            all.entries.push(MapEntry { constant_id, offset: all.data_size as u32, size, value });
            all.data_size += size;
        }
    }
    all
}

/// It is invalid, and Mesa's compiler for AMD crashes on it.
pub fn fatal_to_amd() -> Vec<u8> {
    compute(
        "%block = struct uint, Block, 0: Offset 0; %out = var StorageBuffer block, DescriptorSet 0, Binding 0
         %flag = var Function uint; OpStore %flag %true; %read = OpLoad %uint %flag
         %place = OpAccessChain %ptr_StorageBuffer_uint %out %uint_0; OpStore %place %read",
    )
}
