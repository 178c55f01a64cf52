//! A shader's way to the layer's buffer, by its device address. No layout has to know of it.

use spirv::{Decoration, Id, MemoryAccess, Op, Scope, StorageClass};

use super::Recipe;
use crate::builder::{Builder, Operand, UINT, Value};

const CLASS: u32 = StorageClass::PhysicalStorageBuffer.0;
/// The host and other invocations write while we read.
const ACCESS: [u32; 2] = [MemoryAccess::Volatile.0 | MemoryAccess::Aligned.0, 4];

#[derive(Clone, Copy)]
pub struct ReportBuffer {
    /// The layer writes the address into these two constants.
    halves: [Id; 2],
    address: Id,
    block_pointer: Id,
    word_pointer: Id,
    scope: Scope,
    /// Sets this stage's keys apart from those of other shaders.
    seed: u32,
}

impl ReportBuffer {
    pub fn declare(builder: &mut Builder, recipe: &Recipe) -> Self {
        let (uint, pair) = (builder.type_id(UINT, 1), builder.type_id(UINT, 2));
        // Under the Vulkan memory model, the scope Device needs a feature of its own.
        let scope = if builder.has_vulkan_memory_model() { Scope::QueueFamily } else { Scope::Device };
        let editor = &mut builder.editor;
        editor.require(spirv::Capability::PhysicalStorageBufferAddresses);
        for model in builder.module.all(Op::MemoryModel) {
            editor.replace_word(model.index, 0, spirv::AddressingModel::PhysicalStorageBuffer64.0);
        }
        // Unlike plain constants, these are never taken for another use of the same number. They have no id to set them by.
        let halves = [(); 2].map(|()| editor.declare_new(Op::SpecConstant, &[uint, 0]));
        let address = editor.declare_new(Op::SpecConstantComposite, &[pair, halves[0], halves[1]]);
        let words = editor.declare_new(Op::TypeRuntimeArray, &[uint]);
        let block = editor.declare_new(Op::TypeStruct, &[words]);
        editor.decorate(words, None, Decoration::ArrayStride, Some(4));
        editor.decorate(block, None, Decoration::Block, None);
        editor.decorate(block, Some(0), Decoration::Offset, Some(0));
        let [block_pointer, word_pointer] =
            [block, uint].map(|it| editor.declare(Op::TypePointer, &[CLASS, it]));

        let seed = (recipe.shader.0 ^ recipe.shader.0 >> 32) as u32 ^ recipe.stage.0;
        Self { halves, address, block_pointer, word_pointer, scope, seed }
    }

    /// The places of the address's two words in the finished module.
    pub fn address_in(self, words: &[u32]) -> [u32; 2] {
        self.halves.map(|id| {
            let mut offsets = spirv::offsets(words);
            let at = offsets.find(|at| Op(words[*at] & 0xffff) == Op::SpecConstant && words[at + 2] == id);
            at.expect("no pass removes the address") as u32 + 3
        })
    }

    /// Names a site among those of all shaders, and is never 0.
    pub fn key(self, builder: &mut Builder, site: Value) -> Value {
        const GOLDEN_RATIO: u32 = 0x9e37_79b1;
        let spread = builder.binary(Op::IMul, site, GOLDEN_RATIO);
        let (key, one) = (builder.add(spread, self.seed), builder.uint(1));
        builder.max(key, one)
    }

    fn word(self, builder: &mut Builder, index: impl Operand) -> Id {
        let (member, index) = (builder.uint(0), index.fitted(builder, UINT, 1));
        let block = builder.emit_value(Op::Bitcast, self.block_pointer, &[self.address]);
        builder.emit_value(Op::AccessChain, self.word_pointer, &[block, member.id, index.id])
    }

    /// It is no atomic, since those give garbage in a helper invocation.
    pub fn load(self, builder: &mut Builder, index: impl Operand) -> Value {
        let pointer = self.word(builder, index);
        builder.compute(Op::Load, UINT, 1, &[pointer, ACCESS[0], ACCESS[1]])
    }

    pub fn store(self, builder: &mut Builder, index: impl Operand, value: impl Operand) {
        let (pointer, value) = (self.word(builder, index), value.fitted(builder, UINT, 1));
        builder.emit(Op::Store, &[pointer, value.id, ACCESS[0], ACCESS[1]]);
    }

    pub fn increment(self, builder: &mut Builder, index: impl Operand) {
        let (pointer, [scope, relaxed, one]) =
            (self.word(builder, index), [self.scope.0, 0, 1].map(|it| builder.uint(it).id));
        builder.compute(Op::AtomicIAdd, UINT, 1, &[pointer, scope, relaxed, one]);
    }

    /// Writes the value where the word is 0, and gives what was there.
    pub fn claim(self, builder: &mut Builder, index: Value, value: Value) -> Value {
        let (pointer, [scope, zero]) =
            (self.word(builder, index), [self.scope.0, 0].map(|it| builder.uint(it).id));
        builder.compute(Op::AtomicCompareExchange, UINT, 1, &[pointer, scope, zero, zero, value.id, zero])
    }
}
