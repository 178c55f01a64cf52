//! Writes new instructions as expressions. They gather in a list, until one of the `put` methods gives them a place.

use foldhash::HashMap;
use spirv::{Editor, Id, Instruction, Module, New, Number, NumberKind, Op, Section, Type, text_words};
use spirv::{MemorySemantics, Scope};

/// A scalar or a vector.
#[derive(Clone, Copy, PartialEq)]
pub struct Value {
    pub id: Id,
    /// `None` for Booleans.
    pub number: Option<Number>,
    pub lanes: u32,
}

/// A value, or a literal that takes the type of the value beside it. A scalar is repeated to fit a vector.
pub trait Operand: Copy {
    fn lanes(self) -> u32 {
        1
    }

    fn fitted(self, builder: &mut Builder, number: Option<Number>, lanes: u32) -> Value;
}

impl Operand for Value {
    fn lanes(self) -> u32 {
        self.lanes
    }

    fn fitted(self, builder: &mut Builder, _: Option<Number>, lanes: u32) -> Value {
        match self.lanes == lanes {
            true => self,
            false => {
                builder.compute(Op::CompositeConstruct, self.number, lanes, &vec![self.id; lanes as usize])
            }
        }
    }
}

impl Operand for u32 {
    fn fitted(self, builder: &mut Builder, number: Option<Number>, lanes: u32) -> Value {
        builder.constant(number, lanes, self)
    }
}

impl Operand for f32 {
    fn fitted(self, builder: &mut Builder, number: Option<Number>, lanes: u32) -> Value {
        builder.constant(number, lanes, self.to_bits())
    }
}

pub const UINT: Option<Number> = Some(Number::UINT);

pub struct Builder<'m> {
    pub module: &'m Module<'m>,
    pub editor: Editor<'m>,
    code: Vec<New>,
    /// These spare the editor's slower search, since nearly every new instruction needs one.
    types: HashMap<(Option<Number>, u32), Id>,
    constants: HashMap<(Id, u32), Id>,
    glsl: Option<Id>,
}

/// Values.
impl<'m> Builder<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        let glsl = module.all(Op::ExtInstImport).find(|it| it.text(1) == GLSL).and_then(|it| it.result());
        let (code, types, constants) = Default::default();
        Self { module, editor: Editor::new(module), code, types, constants, glsl }
    }

    /// `None` for a type that is no scalar and no vector.
    pub fn typed(&self, id: Id, of_type: Id) -> Option<Value> {
        let (scalar, lanes) = match self.module.as_type(of_type) {
            Type::Vector { component, count } => (component, count),
            _ => (of_type, 1),
        };
        match self.module.as_type(scalar) {
            Type::Bool => Some(Value { id, number: None, lanes }),
            // A float with an encoding of its own is not the one that `type_id` gives for its width.
            Type::Number(number) if number.is_float() && self.module.definition(scalar)?.words.len() > 2 => {
                None
            }
            Type::Number(number) => Some(Value { id, number: Some(number), lanes }),
            _ => None,
        }
    }

    pub fn has_vulkan_memory_model(&self) -> bool {
        self.module.all(Op::MemoryModel).any(|it| it.words[1] == spirv::MemoryModel::Vulkan.0)
    }

    /// One of the module's own.
    pub fn value(&self, id: Id) -> Option<Value> {
        self.typed(id, self.module.type_of(id)?)
    }

    pub fn type_id(&mut self, number: Option<Number>, lanes: u32) -> Id {
        if let Some(id) = self.types.get(&(number, lanes)) {
            return *id;
        }
        let id = match (number, lanes) {
            (Some(number), _) => self.editor.number_type(number, lanes),
            (None, 1) => self.editor.declare(Op::TypeBool, &[]),
            (None, _) => {
                let scalar = self.type_id(None, 1);
                self.editor.declare(Op::TypeVector, &[scalar, lanes])
            }
        };
        *self.types.entry((number, lanes)).or_insert(id)
    }

    /// Each lane has these bits.
    pub fn constant(&mut self, number: Option<Number>, lanes: u32, bits: u32) -> Value {
        let of_type = self.type_id(number, lanes);
        if let Some(&id) = self.constants.get(&(of_type, bits)) {
            return Value { id, number, lanes };
        }
        let (op, operands) = match (number, lanes) {
            (None, 1) => (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, Vec::new()),
            (Some(number), 1) => (Op::Constant, [bits, 0][..number.width.div_ceil(32) as usize].into()),
            _ => (Op::ConstantComposite, vec![self.constant(number, 1, bits).id; lanes as usize]),
        };
        let id = self.editor.declare(op, &[&[of_type], &operands[..]].concat());
        self.constants.insert((of_type, bits), id);
        Value { id, number, lanes }
    }

    pub fn uint(&mut self, value: u32) -> Value {
        self.constant(UINT, 1, value)
    }

    pub fn null(&mut self, of_type: Id) -> Id {
        self.editor.declare(Op::ConstantNull, &[of_type])
    }

    /// For an instruction without a result.
    pub fn emit(&mut self, op: Op, words: &[u32]) {
        self.code.push((op, words.into()));
    }

    pub fn emit_value(&mut self, op: Op, of_type: Id, operands: &[u32]) -> Id {
        let id = self.editor.new_id();
        self.code.push((op, [&[of_type, id], operands].concat()));
        id
    }

    pub fn compute(&mut self, op: Op, number: Option<Number>, lanes: u32, operands: &[u32]) -> Value {
        let of_type = self.type_id(number, lanes);
        Value { id: self.emit_value(op, of_type, operands), number, lanes }
    }

    fn fitted_pair(&mut self, left: Value, right: impl Operand) -> [Value; 2] {
        let lanes = left.lanes.max(right.lanes());
        [left.fitted(self, left.number, lanes), right.fitted(self, left.number, lanes)]
    }

    /// The result has the type of the operands.
    pub fn binary(&mut self, op: Op, left: Value, right: impl Operand) -> Value {
        let [left, right] = self.fitted_pair(left, right);
        self.compute(op, left.number, left.lanes, &[left.id, right.id])
    }

    pub fn compare(&mut self, op: Op, left: Value, right: impl Operand) -> Value {
        let [left, right] = self.fitted_pair(left, right);
        self.compute(op, None, left.lanes, &[left.id, right.id])
    }

    pub fn add(&mut self, left: Value, right: impl Operand) -> Value {
        self.binary(Op::IAdd, left, right)
    }

    pub fn mask(&mut self, left: Value, right: impl Operand) -> Value {
        self.binary(Op::BitwiseAnd, left, right)
    }

    pub fn is(&mut self, left: Value, right: impl Operand) -> Value {
        self.compare(Op::IEqual, left, right)
    }

    pub fn is_not(&mut self, left: Value, right: impl Operand) -> Value {
        self.compare(Op::INotEqual, left, right)
    }

    pub fn and(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::LogicalAnd, left, right)
    }

    pub fn or(&mut self, left: Value, right: Value) -> Value {
        self.binary(Op::LogicalOr, left, right)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.compute(Op::LogicalNot, None, value.lanes, &[value.id])
    }

    /// Chooses between 32-bit unsigned numbers.
    pub fn select(&mut self, condition: Value, yes: impl Operand, no: impl Operand) -> Value {
        let lanes = condition.lanes.max(yes.lanes()).max(no.lanes());
        let operands = [
            condition.fitted(self, None, lanes),
            yes.fitted(self, UINT, lanes),
            no.fitted(self, UINT, lanes),
        ];
        self.compute(Op::Select, UINT, lanes, &operands.map(|it| it.id))
    }

    /// An instruction of GLSL.std.450, whose result has the type of its first operand.
    pub fn glsl(&mut self, instruction: u32, operands: &[Value]) -> Value {
        let set = *self.glsl.get_or_insert_with(|| {
            let id = self.editor.new_id();
            self.editor.add(Section::Imports, Op::ExtInstImport, [vec![id], text_words(GLSL)].concat());
            id
        });
        let words = Vec::from_iter([set, instruction].into_iter().chain(operands.iter().map(|it| it.id)));
        self.compute(Op::ExtInst, operands[0].number, operands[0].lanes, &words)
    }

    pub fn max(&mut self, left: Value, right: Value) -> Value {
        let pair = self.fitted_pair(left, right);
        if left == right { left } else { self.glsl(spirv::glsl::UMax, &pair) }
    }

    pub fn lane(&mut self, value: Value, lane: u32) -> Value {
        if value.lanes == 1 {
            value
        } else {
            self.compute(Op::CompositeExtract, value.number, 1, &[value.id, lane])
        }
    }

    pub fn lanes(&mut self, value: Value) -> Vec<Value> {
        (0..value.lanes).map(|lane| self.lane(value, lane)).collect()
    }

    pub fn any(&mut self, value: Value) -> Value {
        if value.lanes == 1 { value } else { self.compute(Op::Any, None, 1, &[value.id]) }
    }

    /// Of a vector's lanes, one for which the condition holds, if there is any.
    pub fn lane_where(&mut self, condition: Value, value: Value) -> Value {
        let last = self.lane(value, value.lanes - 1);
        (0..value.lanes - 1).rev().fold(last, |later, lane| {
            let [holds, own] = [condition, value].map(|it| self.lane(it, lane));
            self.select(holds, own, later)
        })
    }

    /// A float of 32 bits. `None` for a wider one, which would lose something.
    pub fn as_float(&mut self, value: Value) -> Option<Value> {
        match value.number.filter(|it| it.is_float())?.width {
            32 => Some(value),
            16 => Some(self.compute(Op::FConvert, Some(Number::FLOAT), value.lanes, &[value.id])),
            _ => None,
        }
    }

    /// The bits of a 32-bit number. A narrower integer keeps its sign, and a wider one that does not fit gives all ones.
    pub fn as_uint(&mut self, value: Value) -> Value {
        let Number { kind, width } = value.number.expect("it is a number");
        let convert = |builder: &mut Self, op| builder.compute(op, UINT, value.lanes, &[value.id]);
        match (kind, width) {
            (NumberKind::Unsigned, 32) => value,
            (_, 32) => convert(self, Op::Bitcast),
            (NumberKind::Signed, ..32) => convert(self, Op::SConvert),
            (_, ..32) => convert(self, Op::UConvert),
            _ => {
                let (fits, low) = (self.compare(Op::ULessThan, value, u32::MAX), convert(self, Op::UConvert));
                self.select(fits, low, u32::MAX)
            }
        }
    }

    /// `bits` are those of 32-bit floats.
    pub fn is_non_finite(&mut self, bits: Value) -> Value {
        let exponent = self.mask(bits, f32::INFINITY.to_bits());
        self.is(exponent, f32::INFINITY.to_bits())
    }

    /// `pointer` leads to a 32-bit unsigned number.
    pub fn load(&mut self, pointer: Id) -> Value {
        self.compute(Op::Load, UINT, 1, &[pointer])
    }

    pub fn store(&mut self, pointer: Id, value: impl Operand) {
        let value = value.fitted(self, UINT, 1);
        self.emit(Op::Store, &[pointer, value.id]);
    }

    /// Stores without a branch, since branches in a hot loop are what costs.
    pub fn store_if(&mut self, condition: Value, pointer: Id, value: impl Operand) {
        let old = self.load(pointer);
        let new = self.select(condition, value, old);
        self.store(pointer, new);
    }
}

/// Control flow. Code that has some gets its place by `put_blocks_before`, or as a function.
impl Builder<'_> {
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let merge = self.begin_if(condition);
        then(self);
        self.end_if(merge);
    }

    /// Gives the label for `end_if`.
    pub fn begin_if(&mut self, condition: Value) -> Id {
        let (body, merge) = (self.editor.new_id(), self.editor.new_id());
        self.emit(Op::SelectionMerge, &[merge, 0]);
        self.emit(Op::BranchConditional, &[condition.id, body, merge]);
        self.emit(Op::Label, &[body]);
        merge
    }

    pub fn end_if(&mut self, merge: Id) {
        if !self.code.last().is_some_and(|it| it.0.ends_block()) {
            self.emit(Op::Branch, &[merge]);
        }
        self.emit(Op::Label, &[merge]);
    }

    /// The condition is computed before each turn.
    pub fn while_loop(&mut self, condition: impl FnOnce(&mut Self) -> Value, turn: impl FnOnce(&mut Self)) {
        let open = self.begin_while(condition);
        turn(self);
        self.end_while(open);
    }

    /// Gives the labels for `end_while`.
    pub fn begin_while(&mut self, condition: impl FnOnce(&mut Self) -> Value) -> [Id; 3] {
        let [header, test, body, back, merge] = [(); 5].map(|()| self.editor.new_id());
        self.go_on_at(header);
        self.emit(Op::LoopMerge, &[merge, back, spirv::LoopControl::DontUnroll.0]);
        self.go_on_at(test);
        let goes_on = condition(self);
        self.emit(Op::BranchConditional, &[goes_on.id, body, merge]);
        self.emit(Op::Label, &[body]);
        [header, back, merge]
    }

    pub fn end_while(&mut self, [header, back, merge]: [Id; 3]) {
        self.go_on_at(back);
        self.emit(Op::Branch, &[header]);
        self.emit(Op::Label, &[merge]);
    }

    pub fn go_on_at(&mut self, label: Id) {
        self.emit(Op::Branch, &[label]);
        self.emit(Op::Label, &[label]);
    }

    /// The scope and the semantics that order a group's accesses to shared memory.
    pub fn barrier_operands(&mut self) -> [Id; 2] {
        let order = MemorySemantics::AcquireRelease.0 | MemorySemantics::WorkgroupMemory.0;
        let visibility = MemorySemantics::MakeAvailable.0 | MemorySemantics::MakeVisible.0;
        let semantics = if self.has_vulkan_memory_model() { order | visibility } else { order };
        [Scope::Workgroup.0, semantics].map(|it| self.uint(it).id)
    }

    /// Adds a function of 32-bit unsigned parameters, which returns nothing.
    pub fn function<const N: usize>(&mut self, body: impl FnOnce(&mut Self, [Value; N])) -> Id {
        let (outer, void, uint) = (std::mem::take(&mut self.code), self.void(), self.type_id(UINT, 1));
        let signature = self.editor.declare(Op::TypeFunction, &[&[void][..], &[uint; N]].concat());
        let id = self.emit_value(Op::Function, void, &[0, signature]);
        let parameters = [(); N].map(|()| self.compute(Op::FunctionParameter, UINT, 1, &[]));
        let label = self.editor.new_id();
        self.emit(Op::Label, &[label]);
        body(self, parameters);
        self.emit(Op::Return, &[]);
        self.emit(Op::FunctionEnd, &[]);
        for (op, words) in std::mem::replace(&mut self.code, outer) {
            self.editor.add(Section::Functions, op, words);
        }
        id
    }

    /// For a function that returns nothing.
    pub fn call(&mut self, function: Id, arguments: &[Value]) {
        let (void, words) = (self.void(), [function].into_iter().chain(arguments.iter().map(|it| it.id)));
        self.emit_value(Op::FunctionCall, void, &Vec::from_iter(words));
    }

    fn void(&mut self) -> Id {
        self.editor.declare(Op::TypeVoid, &[])
    }
}

/// Places. An index is that of an instruction in the module.
impl Builder<'_> {
    /// Nothing may stand between a merge and its branch, so code for the branch goes before both.
    pub fn put_before(&mut self, index: usize) {
        let index = if self.module.instructions[index - 1].op.is_merge() { index - 1 } else { index };
        self.editor.insert_all(index, self.code.drain(..));
    }

    pub fn put_after(&mut self, index: usize) {
        self.editor.insert_all(index + 1, self.code.drain(..));
    }

    /// The code goes after the variables or the phis that the block begins with.
    pub fn put_at_start_of(&mut self, label: Id) {
        self.put_before(self.start_of(label));
    }

    pub fn start_of(&self, label: Id) -> usize {
        let from_label = &self.module.instructions[self.module.definition(label).map_or(0, |it| it.index)..];
        from_label.iter().find(|it| !it.op.opens_block()).expect("a block has an end").index
    }

    /// `None` where no block can begin there, and the code is dropped.
    pub fn put_blocks_before(&mut self, index: usize) -> Option<()> {
        let rest = self.editor.new_id();
        self.emit(Op::Branch, &[rest]);
        self.editor.split_block(index, std::mem::take(&mut self.code), rest)
    }

    /// The instruction is skipped where the condition holds, and its result is 0 then.
    /// `None` where its block cannot be split, so that it stays as it is.
    pub fn skip_if(&mut self, condition: Value, instruction: Instruction) -> Option<()> {
        self.put_before(instruction.index);
        let [runs, skips, merge] = [(); 3].map(|()| self.editor.new_id());
        let head = vec![
            (Op::SelectionMerge, vec![merge, 0]),
            (Op::BranchConditional, vec![condition.id, skips, runs]),
        ];
        self.editor.split_block(instruction.index, head, runs)?;
        let zero = instruction.result_type().map(|it| self.zero(it));
        let skipping =
            [(Op::Branch, vec![merge]), (Op::Label, vec![skips])].into_iter().chain(self.code.drain(..));
        self.editor.split_block(
            instruction.index + 1,
            skipping.chain([(Op::Branch, vec![merge])]).collect(),
            merge,
        )?;
        if let (Some(zero), &[of_type, result, ..]) = (zero, instruction.words) {
            let own = self.editor.new_id();
            self.editor.replace_word(instruction.index, 1, own);
            self.editor.insert(instruction.index + 1, Op::Phi, &[of_type, result, own, runs, zero, skips]);
        }
        Some(())
    }

    /// A device address has no null constant, and a type that holds one has no value at all that we could name.
    pub fn zero(&mut self, of_type: Id) -> Id {
        match self.module.as_type(of_type) {
            Type::Pointer { .. } => {
                let bits = self.constant(UINT, 2, 0);
                self.emit_value(Op::Bitcast, of_type, &[bits.id])
            }
            _ if crate::shapes::holds_only_numbers(self.module, of_type) => self.null(of_type),
            _ => self.emit_value(Op::Undef, of_type, &[]),
        }
    }
}

const GLSL: &str = "GLSL.std.450";
