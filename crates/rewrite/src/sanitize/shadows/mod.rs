//! Gives values a shadow: a word for each scalar, which says where a fault in it came from, or 0.
//!
//! A shadow follows its value through composites, phis, variables and calls. What an operation makes of its operands'
//! shadows, and where they matter, is up to a [`Tracer`]. Only values that a source can reach get any code.

mod reach;

use foldhash::HashMap;
use spirv::{BuiltIn, Decoration, ExecutionModel, Id, Instruction, Op, StorageClass, Type};

use super::Sanitizer;
use crate::builder::{UINT, Value};
use crate::pass::Pass;
use crate::shapes;
use reach::Reach;
pub use reach::is_move;

pub trait Tracer {
    /// The shadow of every scalar in a constant, in an undefined value, or in a variable without an initializer.
    fn preset(&self, pass: &Pass, declaration: Instruction) -> u32;

    /// Whether the result can have a shadow, though no operand has one.
    fn is_source(&self, pass: &Pass, instruction: Instruction) -> bool;

    /// Whether the result of an operation can take over its operands' shadows.
    fn carries(&self, pass: &Pass, instruction: Instruction) -> bool;

    /// The shadow of a result, for each of its `leaves`. It is asked of sources and of operations that carry one.
    fn compute(&mut self, context: &mut Context, instruction: Instruction, origin: u32) -> Vec<Value>;

    /// Gets the shadow that a load has taken from a variable.
    fn after_load(&mut self, _: &mut Pass, shadow: Value, _origin: u32) -> Value {
        shadow
    }

    /// Checks the operands of an instruction that is no mere move.
    fn check_use(&mut self, context: &mut Context, instruction: Instruction, origin: u32);

    fn check_output(&mut self, context: &mut Context, output: Output);
}

/// A scalar or a vector on its way to the next stage or an attachment.
pub struct Output {
    pub value: Value,
    pub shadow: Value,
    pub built_in: Option<BuiltIn>,
    /// The origin of a store that writes it.
    pub stored_at: u32,
}

pub struct Context<'c, 'm, 'r> {
    pub pass: &'c mut Pass<'m>,
    pub sanitizer: &'c mut Sanitizer<'r>,
    reach: Reach,
    /// For a value its shadow, and for a pointer the pointer to the shadow of what it points to.
    shadows: HashMap<Id, Id>,
    /// Shadows enter and leave a function through private variables, since no function can call itself.
    /// The key is a parameter that is no pointer, or a function.
    mailboxes: HashMap<Id, Id>,
    shapes: HashMap<Id, Id>,
}

pub fn trace(pass: &mut Pass, sanitizer: &mut Sanitizer, tracer: &mut impl Tracer) {
    let (reach, (shadows, mailboxes, shapes)) = (Reach::of(pass, tracer), Default::default());
    let mut context = Context { pass, sanitizer, reach, shadows, mailboxes, shapes };
    context.declare(tracer);
    for (instruction, origin) in context.pass.own_code() {
        context.follow(tracer, instruction, origin);
    }
    for phi in context.pass.module.all(Op::Phi) {
        context.complete_phi(phi);
    }
    if context.pass.entry.model != ExecutionModel::Geometry {
        let end = context.pass.last_return();
        context.check_outputs(tracer, end);
    }
}

/// What a tracer may ask.
impl Context<'_, '_, '_> {
    pub fn has_shadow(&self, id: Id) -> bool {
        self.shadows.contains_key(&id) && self.pass.module.pointee(id).is_none()
    }

    /// Whether loads and stores through the pointer move shadows too.
    pub fn follows(&self, pointer: Id) -> bool {
        self.reach.is_followed(pointer)
    }

    /// The scalars and vectors of a value, as `shapes::leaves` lists them.
    pub fn leaves(&mut self, id: Id) -> Vec<Value> {
        let of_type = self.pass.module.type_of(id);
        of_type.map(|it| self.take_apart(id, it, false)).unwrap_or_default()
    }

    /// The same for its shadow. A value without one has none.
    pub fn shadow_leaves(&mut self, id: Id) -> Vec<Value> {
        let found = self.pass.module.type_of(id).filter(|_| self.has_shadow(id));
        found.map(|of_type| self.take_apart(self.shadows[&id], of_type, true)).unwrap_or_default()
    }

    /// The largest of all their lanes.
    pub fn merged(&mut self, shadows: Vec<Value>) -> Option<Value> {
        let lanes = Vec::from_iter(shadows.into_iter().flat_map(|it| self.pass.lanes(it)));
        lanes.into_iter().reduce(|all, lane| self.pass.max(all, lane))
    }

    /// What a result takes over from these operands: lane by lane where the operation works so, and otherwise one scalar.
    pub fn inherited(
        &mut self,
        instruction: Instruction,
        operands: impl Iterator<Item = Id>,
    ) -> Option<Value> {
        let result = instruction.result().and_then(|it| self.pass.value(it));
        let lanes = result.map(|it| it.lanes).filter(|_| !mixes_lanes(self.pass, instruction));
        let each = operands.filter_map(|id| match &self.shadow_leaves(id)[..] {
            &[whole] if Some(whole.lanes) == lanes => Some(whole),
            // A coordinate or a texel may have more lanes than the image, which nobody writes.
            &[whole] if instruction.op.takes_image() => Some(self.pass.lane(whole, 0)),
            leaves => self.merged(leaves.into()),
        });
        Vec::from_iter(each).into_iter().reduce(|all, next| self.pass.max(all, next))
    }

    /// One shadow for every leaf of the result.
    pub fn spread(&mut self, instruction: Instruction, shadow: Value) -> Vec<Value> {
        let leaves = shapes::leaves(self.pass.module, instruction.words[0]);
        let lanes = Vec::from_iter(leaves.into_iter().map(|it| self.lanes_of(it.1)));
        lanes
            .into_iter()
            .map(|lanes| crate::builder::Operand::fitted(shadow, self.pass, UINT, lanes))
            .collect()
    }
}

impl Context<'_, '_, '_> {
    fn lanes_of(&self, leaf: Id) -> u32 {
        if let Type::Vector { count, .. } = self.pass.module.as_type(leaf) { count } else { 1 }
    }

    /// `of_type` is that of the program's value, even where `id` is its shadow.
    fn take_apart(&mut self, id: Id, of_type: Id, is_shadow: bool) -> Vec<Value> {
        let leaves = shapes::leaves(self.pass.module, of_type).into_iter().map(|(path, leaf)| {
            let like = if is_shadow {
                Value { id, number: UINT, lanes: self.lanes_of(leaf) }
            } else {
                self.pass.typed(id, leaf)?
            };
            let operands = [&[id], &path[..]].concat();
            Some(if path.is_empty() {
                like
            } else {
                self.pass.compute(Op::CompositeExtract, like.number, like.lanes, &operands)
            })
        });
        leaves.collect::<Option<_>>().unwrap_or_default()
    }

    fn put_together(&mut self, of_type: Id, leaves: &mut impl Iterator<Item = Value>) -> Option<Id> {
        let parts = shapes::part_types(self.pass.module, of_type);
        if parts.is_empty() {
            return leaves.next().map(|it| it.id);
        }
        let (parts, shape) = (
            parts.into_iter().map(|it| self.put_together(it, leaves)).collect::<Option<Vec<_>>>()?,
            self.shape(of_type),
        );
        Some(self.pass.emit_value(Op::CompositeConstruct, shape, &parts))
    }

    /// The type of the shadow, which takes the same indexes as that of the value.
    fn shape(&mut self, of_type: Id) -> Id {
        if let Some(known) = self.shapes.get(&of_type) {
            return *known;
        }
        let parts = shapes::part_types(self.pass.module, of_type);
        let shape = match self.pass.module.as_type(of_type) {
            Type::Struct { .. } => {
                let members = Vec::from_iter(parts.into_iter().map(|it| self.shape(it)));
                self.pass.editor.declare(Op::TypeStruct, &members)
            }
            Type::Array { .. } | Type::Matrix { .. } => {
                let element = self.shape(parts[0]);
                self.pass.editor.array_type(element, parts.len() as u32)
            }
            _ => {
                let lanes = self.lanes_of(of_type);
                self.pass.type_id(UINT, lanes)
            }
        };
        *self.shapes.entry(of_type).or_insert(shape)
    }

    /// The shadow of a value of that type, with the same word for each scalar.
    fn filled(&mut self, of_type: Id, word: u32) -> Id {
        let (shape, parts) = (self.shape(of_type), shapes::part_types(self.pass.module, of_type));
        match self.pass.module.as_type(of_type) {
            Type::Bool | Type::Number(_) | Type::Vector { .. } => {
                let lanes = self.lanes_of(of_type);
                self.pass.constant(UINT, lanes, word).id
            }
            _ if word == 0 => self.pass.null(shape),
            _ => {
                let operands = Vec::from_iter(
                    [shape].into_iter().chain(parts.into_iter().map(|it| self.filled(it, word))),
                );
                self.pass.editor.declare(Op::ConstantComposite, &operands)
            }
        }
    }

    fn shadow_or_zero(&mut self, id: Id) -> Id {
        let of_type = self.pass.module.type_of(id).expect("it is a value");
        self.shadows.get(&id).copied().unwrap_or_else(|| self.filled(of_type, 0))
    }

    /// The shadow that a variable starts with.
    fn initial(&mut self, tracer: &impl Tracer, variable: Instruction, holds: Id) -> Id {
        match variable.word(3) {
            Some(initializer) => self.shadow_or_zero(initializer),
            None => self.filled(holds, tracer.preset(self.pass, variable)),
        }
    }

    /// Makes the shadows that may be used before the pass comes to their instruction.
    fn declare(&mut self, tracer: &impl Tracer) {
        let module = self.pass.module;
        for (instruction, id) in self.reach.reached(module) {
            let (of_type, holds) = (instruction.words[0], module.pointee(id).map(|it| it.1));
            match (instruction.op, holds) {
                (Op::Variable | Op::FunctionParameter, Some(holds)) => {
                    let initial = if instruction.op == Op::Variable {
                        self.initial(tracer, instruction, holds)
                    } else {
                        self.filled(holds, 0)
                    };
                    let shape = self.shape(holds);
                    self.shadows.insert(id, self.pass.private(shape, initial));
                }
                (Op::Function | Op::FunctionParameter, _) => {
                    let (shape, zero) = (self.shape(of_type), self.filled(of_type, 0));
                    self.mailboxes.insert(id, self.pass.private(shape, zero));
                }
                (Op::Phi, _) => _ = self.shadows.insert(id, self.pass.editor.new_id()),
                (op, _) if op.is_constant() || op == Op::Undef => {
                    let shadow = self.filled(of_type, tracer.preset(self.pass, instruction));
                    self.shadows.insert(id, shadow);
                }
                _ => {}
            }
        }
    }

    fn follow(&mut self, tracer: &mut impl Tracer, instruction: Instruction, origin: u32) {
        if !is_move(self.pass, instruction) || matches!(instruction.op, Op::Store | Op::Select) {
            tracer.check_use(self, instruction, origin);
        }
        match (instruction.op, instruction.words) {
            (Op::Function, _) => self.enter(tracer, instruction),
            (Op::FunctionCall, _) => self.call(instruction),
            (Op::ReturnValue, &[value]) => {
                let function = self.pass.module.function_around(instruction.index);
                function.and_then(|it| self.mailboxes.get(&it).copied()).inspect(|it| self.store(*it, value));
            }
            (Op::Store, &[pointer, value, ..]) if self.shadows.contains_key(&pointer) => {
                self.store(self.shadows[&pointer], value)
            }
            (Op::Store, &[pointer, value, ..]) => self.check_shared_output(tracer, pointer, value, origin),
            (Op::CopyMemory, &[target, source, ..]) => self.copy(target, source),
            (Op::EmitVertex | Op::EmitStreamVertex, _) => self.check_outputs(tracer, instruction),
            _ => {}
        }
        self.pass.put_before(instruction.index);
        if let Some(result) =
            instruction.result().filter(|it| self.reach.has(*it) && !self.shadows.contains_key(it))
        {
            let shadow = self.shadow_of_result(tracer, instruction, origin);
            self.shadows.extend(shadow.map(|it| (result, it)));
            self.pass.put_after(instruction.index);
        }
    }

    fn shadow_of_result(
        &mut self,
        tracer: &mut impl Tracer,
        instruction: Instruction,
        origin: u32,
    ) -> Option<Id> {
        let (Instruction { op, words, .. }, module) = (instruction, self.pass.module);
        if let Some((_, holds)) = module.pointee(words[1]) {
            let (shape, base) = (self.shape(holds), *self.shadows.get(&words[2])?);
            let of_type = self.pass.editor.declare(Op::TypePointer, &[StorageClass::Private.0, shape]);
            return Some(self.pass.emit_value(op, of_type, &[&[base], &words[3..]].concat()));
        }
        let shape = self.shape(words[0]);
        let moved = match op {
            Op::Function | Op::FunctionParameter => return None,
            Op::FunctionCall => {
                return Some(self.pass.emit_value(Op::Load, shape, &[*self.mailboxes.get(&words[2])?]));
            }
            Op::Load if self.follows(words[2]) => {
                let id = self.pass.emit_value(op, shape, &[*self.shadows.get(&words[2])?]);
                let whole = self.pass.typed(id, words[0]).map(|it| Value { number: UINT, ..it });
                return Some(whole.map_or(id, |it| tracer.after_load(self.pass, it, origin).id));
            }
            _ if tracer.is_source(self.pass, instruction) || !is_move(self.pass, instruction) => {
                let leaves = tracer.compute(self, instruction, origin);
                return self.put_together(words[0], &mut leaves.into_iter());
            }
            Op::CopyObject | Op::CopyLogical | Op::Bitcast => return self.shadows.get(&words[2]).copied(),
            _ => reach::moved_places(instruction),
        };
        let operands = (2..words.len())
            .map(|at| if moved.contains(&at) { self.shadow_or_zero(words[at]) } else { words[at] });
        let operands = Vec::from_iter(operands);
        Some(self.pass.emit_value(op, shape, &operands))
    }

    fn complete_phi(&mut self, phi: Instruction) {
        let Some(&shadow) = self.shadows.get(&phi.words[1]) else { return };
        let mut words = vec![self.shape(phi.words[0]), shadow];
        for &[value, block] in phi.words[2..].as_chunks().0 {
            words.extend([self.shadow_or_zero(value), block]);
        }
        self.pass.editor.insert(phi.index, Op::Phi, &words);
    }

    fn store(&mut self, shadow_pointer: Id, value: Id) {
        let shadow = self.shadow_or_zero(value);
        self.pass.emit(Op::Store, &[shadow_pointer, shadow]);
    }

    /// Both are pointers of the program's.
    fn copy(&mut self, target: Id, source: Id) {
        let Some((&to, (_, holds))) = self.shadows.get(&target).zip(self.pass.module.pointee(target)) else {
            return;
        };
        let shadow = match (self.shadows.get(&source).copied(), self.shape(holds)) {
            (Some(from), shape) => self.pass.emit_value(Op::Load, shape, &[from]),
            (None, _) => self.filled(holds, 0),
        };
        self.pass.emit(Op::Store, &[to, shadow]);
    }

    /// A function's variables start anew with each call.
    fn enter(&mut self, tracer: &impl Tracer, function: Instruction) {
        let module = self.pass.module;
        let body = module.function(function.words[1]);
        let Some(label) = body.iter().find(|it| it.op == Op::Label) else { return };
        for &declaration in &body[1..self.pass.start_of(label.words[0]) - function.index] {
            let &[of_type, id, ..] = declaration.words else { continue };
            if let Some(&mailbox) = self.mailboxes.get(&id) {
                let shape = self.shape(of_type);
                self.shadows.insert(id, self.pass.emit_value(Op::Load, shape, &[mailbox]));
            } else if let Some((&variable, holds)) =
                self.shadows.get(&id).zip(module.as_variable(id).and_then(|it| it.holds))
            {
                let initial = self.initial(tracer, declaration, holds);
                self.pass.emit(Op::Store, &[variable, initial]);
            }
        }
        self.pass.put_at_start_of(label.words[0]);
    }

    /// What a pointer argument points to is copied in before the call, and back after it.
    fn call(&mut self, call: Instruction) {
        let pairs = Vec::from_iter(reach::parameters_with_arguments(self.pass.module, call));
        for &(parameter, argument) in &pairs {
            match self.mailboxes.get(&parameter) {
                Some(&mailbox) => self.store(mailbox, argument),
                None => self.copy(parameter, argument),
            }
        }
        self.pass.put_before(call.index);
        pairs.into_iter().for_each(|(parameter, argument)| self.copy(argument, parameter));
        self.pass.put_after(call.index);
    }

    /// An output counts as it is when it leaves, since a shader may write it again to repair it.
    fn check_outputs(&mut self, tracer: &mut impl Tracer, exit: Instruction) {
        let module = self.pass.module;
        for (variable, member, stored_at) in self.reach.written_outputs.clone() {
            let Some((&shadow, holds)) =
                self.shadows.get(&variable).zip(module.as_variable(variable).and_then(|it| it.holds))
            else {
                continue;
            };
            let index = member.map(|it| self.pass.uint(it).id);
            let of_type = member.map_or(holds, |it| shapes::part_types(module, holds)[it as usize]);
            let shape = self.shape(of_type);
            let [value, shadow] =
                [(variable, StorageClass::Output, of_type), (shadow, StorageClass::Private, shape)].map(
                    |(base, class, holds)| {
                        let of_type = self.pass.editor.declare(Op::TypePointer, &[class.0, holds]);
                        let pointer = index.map_or(base, |index| {
                            self.pass.emit_value(Op::AccessChain, of_type, &[base, index])
                        });
                        self.pass.emit_value(Op::Load, holds, &[pointer])
                    },
                );
            let built_in = built_in_of(self.pass, variable, member);
            for (value, shadow) in
                self.take_apart(value, of_type, false).into_iter().zip(self.take_apart(shadow, of_type, true))
            {
                tracer.check_output(self, Output { value, shadow, built_in, stored_at });
            }
        }
        self.pass.put_before(exit.index);
    }

    /// The outputs of a tessellation control or mesh shader belong to several invocations, so each store counts.
    fn check_shared_output(&mut self, tracer: &mut impl Tracer, pointer: Id, value: Id, stored_at: u32) {
        let module = self.pass.module;
        let Some(variable) = shapes::root_of(module, pointer).and_then(|it| module.as_variable(it)) else {
            return;
        };
        if variable.class == StorageClass::Output
            && !reach::has_own_outputs(self.pass)
            && self.has_shadow(value)
        {
            let built_in = built_in_of(self.pass, variable.id, reach::member_of(module, pointer));
            for (value, shadow) in self.leaves(value).into_iter().zip(self.shadow_leaves(value)) {
                tracer.check_output(self, Output { value, shadow, built_in, stored_at });
            }
        }
    }
}

fn built_in_of(pass: &Pass, variable: Id, member: Option<u32>) -> Option<BuiltIn> {
    pass.module.part_decoration(&pass.module.as_variable(variable)?, member, Decoration::BuiltIn).map(BuiltIn)
}

/// Whether a lane of the result can depend on other lanes of an operand that has as many.
fn mixes_lanes(pass: &Pass, instruction: Instruction) -> bool {
    use spirv::glsl::{Cross, FaceForward, Normalize, Reflect, Refract};
    let op = instruction.op;
    op.takes_image()
        || matches!(op, Op::MatrixTimesVector | Op::VectorTimesMatrix)
        || pass
            .module
            .as_glsl(instruction)
            .is_some_and(|it| [Cross, FaceForward, Normalize, Reflect, Refract].contains(&it.0))
}
