//! The values of a module's constants after specialization.

use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;

use crate::{Decoration, Id, Instruction, Module, Number, NumberKind, Op, Scalar, Type, arithmetic};

/// Keeps folding linear in the size of the module. A longer result is unknown.
const MAX_BUILT_LENGTH: usize = 1024;

/// An index into `Constants::values`. `None` is a value that cannot be known here.
type Slot = Option<usize>;

enum Value {
    Scalar(Scalar),
    Composite(Vec<Slot>),
}

pub struct Constants<'m> {
    module: &'m Module<'m>,
    values: Vec<Value>,
    slots: HashMap<Id, usize>,
}

/// A constant that a program can set.
pub struct SpecConstant<'a> {
    pub constant_id: u32,
    pub id: Id,
    pub declaration: Instruction<'a>,
    /// `None` for a Boolean.
    pub number: Option<Number>,
}

impl SpecConstant<'_> {
    /// The size that its map entry must have.
    pub fn size(&self) -> u64 {
        self.number.map_or(4, |number| u64::from(number.width / 8))
    }

    pub fn show(&self, bits: u64) -> String {
        let Some(Number { kind, width }) = self.number else { return (bits != 0).to_string() };
        match (kind, width, Scalar::new(bits, width)) {
            (NumberKind::Unsigned, ..) => bits.to_string(),
            (NumberKind::Signed, _, Some(scalar)) => scalar.signed().to_string(),
            (NumberKind::Float, 32, _) => f32::from_bits(bits as u32).to_string(),
            (NumberKind::Float, 64, _) => f64::from_bits(bits).to_string(),
            _ => format!("{bits:#x}"),
        }
    }
}

impl<'a> Module<'a> {
    pub fn spec_constants(&self) -> impl Iterator<Item = SpecConstant<'a>> {
        let ops = [Op::SpecConstant, Op::SpecConstantTrue, Op::SpecConstantFalse];
        ops.into_iter().flat_map(|op| self.all(op)).filter_map(|declaration| {
            let id = declaration.result()?;
            let number = match self.as_type(declaration.result_type()?) {
                Type::Number(number) => Some(number),
                _ => None,
            };
            Some(SpecConstant {
                constant_id: self.decoration(id, Decoration::SpecId)?,
                id,
                declaration,
                number,
            })
        })
    }
}

impl<'m> Constants<'m> {
    /// Whatever a program could still set is unknown.
    pub fn unspecialized(module: &'m Module<'m>) -> Self {
        Self::with_values(module, module.spec_constants().map(|it| (it.id, None)))
    }

    /// `values` are those of the constants that do not keep their defaults, with `None` for an unknown one.
    pub fn with_values(module: &'m Module<'m>, values: impl Iterator<Item = (Id, Option<u64>)>) -> Self {
        let overrides = HashMap::from_iter(values);

        let mut constants = Self { module, values: Vec::new(), slots: HashMap::default() };
        // Constants stand before their uses, so one pass settles any chain.
        for instruction in module.instructions.iter().take_while(|it| it.op != Op::Function) {
            let (Some(id), Some(result_type)) = (instruction.result(), instruction.result_type()) else {
                continue;
            };
            let slot = match overrides.get(&id) {
                Some(bits) => bits.and_then(|bits| constants.literal(result_type, bits)),
                None => constants.declare(instruction.op, result_type, instruction.words_from(2)),
            };
            constants.slots.extend(slot.map(|slot| (id, slot)));
        }
        constants
    }

    /// A scalar constant, signed if its type is.
    pub fn integer(&self, id: Id) -> Option<i128> {
        let scalar = self.scalar(self.asked(id))?;
        Some(match self.module.as_type(self.module.definition(id)?.result_type()?) {
            Type::Number(Number { kind: NumberKind::Signed, .. }) => scalar.signed().into(),
            _ => scalar.unsigned().into(),
        })
    }

    pub fn unsigned(&self, id: Id) -> Option<u64> {
        self.scalar(self.asked(id)).map(Scalar::unsigned)
    }

    /// A scalar, the components of a vector, or those of every vector in an array.
    pub fn components(&self, id: Id) -> Vec<Option<Scalar>> {
        let inner = |slot: Slot| self.elements(slot).map_or_else(|| vec![slot], <[_]>::to_vec);
        let slots = inner(self.asked(id)).into_iter().flat_map(inner).take(MAX_BUILT_LENGTH);
        slots.map(|slot| self.scalar(slot)).collect()
    }

    /// Every scalar in it, in order. `None` where it is not known, or has more than `most`.
    pub fn leaves(&self, id: Id, most: usize) -> Option<Vec<Option<Scalar>>> {
        let (mut leaves, mut pending) = (Vec::new(), vec![self.asked(id)]);
        // An empty structure adds no leaf, so the steps are counted too.
        for _ in 0..4 * most {
            let Some(slot) = pending.pop() else { return Some(leaves).filter(|it| it.len() <= most) };
            match self.elements(slot) {
                Some(elements) => pending.extend(elements.iter().rev().take(most + 1)),
                None => leaves.push(self.scalar(slot)),
            }
        }
        None
    }

    fn declare(&mut self, op: Op, result_type: Id, operands: &[u32]) -> Slot {
        match (op, operands) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => self.literal(result_type, 1),
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => self.literal(result_type, 0),
            (Op::Constant | Op::SpecConstant, &[low]) => self.literal(result_type, low.into()),
            (Op::Constant | Op::SpecConstant, &[low, high]) => {
                self.literal(result_type, u64::from(high) << 32 | u64::from(low))
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, ids) => {
                self.push(Value::Composite(ids.iter().map(|id| self.slot(*id)).collect()))
            }
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, &[id]) => {
                self.each_lane(result_type, |this, _, _| this.slot(id))
            }
            (Op::ConstantNull, _) => {
                self.each_lane(result_type, |this, lane_type, _| this.literal(lane_type, 0))
            }
            (Op::Undef, _) => self.each_lane(result_type, |_, _, _| None),
            (Op::SpecConstantOp, [op, operands @ ..]) => self.fold(Op(*op), result_type, operands),
            _ => None,
        }
    }

    fn fold(&mut self, op: Op, result_type: Id, operands: &[u32]) -> Slot {
        match (op, operands) {
            (Op::CompositeExtract, [composite, path @ ..]) => path
                .iter()
                .fold(self.slot(*composite), |slot, index| *self.elements(slot)?.get(*index as usize)?),
            (Op::CompositeInsert, [object, composite, path @ ..]) => self.insert(*object, *composite, path),
            (Op::VectorShuffle, [first, second, picks @ ..]) => {
                let (first, second) = (self.elements(self.slot(*first))?, self.elements(self.slot(*second))?);
                let pick = |index: &u32| *first.iter().chain(second).nth(*index as usize)?;
                self.push(Value::Composite(picks.iter().map(pick).collect()))
            }
            (Op::Select, &[condition, yes, no]) if self.elements(self.slot(condition)).is_none() => {
                self.slot(if self.scalar(self.slot(condition))?.unsigned() == 0 { no } else { yes })
            }
            (_, ids) if ids.len() <= 3 => self.each_lane(result_type, |this, lane_type, lane| {
                let operand = |id: &Id| {
                    let slot = this.slot(*id);
                    this.scalar(this.elements(slot).map_or(slot, |lanes| *lanes.get(lane)?))
                };
                let operands: Vec<_> = ids.iter().map(operand).collect::<Option<_>>()?;
                this.literal(lane_type, arithmetic(op, &operands)?)
            }),
            _ => None,
        }
    }

    fn insert(&mut self, object: Id, composite: Id, path: &[u32]) -> Slot {
        let mut copies = Vec::new();
        let mut slot = self.slot(composite);
        for index in path {
            let elements = self.elements(slot).filter(|it| it.len() * path.len() <= MAX_BUILT_LENGTH)?;
            slot = *elements.get(*index as usize)?;
            copies.push((elements.to_vec(), *index as usize));
        }
        copies.into_iter().rev().fold(self.slot(object), |inner, (mut elements, index)| {
            elements[index] = inner;
            self.push(Value::Composite(elements))
        })
    }

    /// Builds a scalar, or a vector lane by lane. `lane` takes the lane's type and index.
    fn each_lane(&mut self, result_type: Id, mut lane: impl FnMut(&mut Self, Id, usize) -> Slot) -> Slot {
        match self.module.as_type(result_type) {
            Type::Bool | Type::Number(_) => lane(self, result_type, 0),
            Type::Vector { component, count } if count as usize <= MAX_BUILT_LENGTH => {
                let lanes = (0..count as usize).map(|index| lane(self, component, index)).collect();
                self.push(Value::Composite(lanes))
            }
            _ => None,
        }
    }

    fn literal(&mut self, scalar_type: Id, bits: u64) -> Slot {
        let scalar = match self.module.as_type(scalar_type) {
            Type::Bool => Scalar::new((bits != 0).into(), 1),
            Type::Number(number) => Scalar::new(bits, number.width),
            _ => None,
        };
        self.push(Value::Scalar(scalar?))
    }

    fn push(&mut self, value: Value) -> Slot {
        self.values.push(value);
        Some(self.values.len() - 1)
    }

    /// Every public method comes through here.
    fn asked(&self, id: Id) -> Slot {
        if self.module.definition(id).is_some_and(|it| it.op.is_spec_constant()) {
            self.module.was_asked_for_settable.store(true, Relaxed);
        }
        self.slot(id)
    }

    fn slot(&self, id: Id) -> Slot {
        self.slots.get(&id).copied()
    }

    fn scalar(&self, slot: Slot) -> Option<Scalar> {
        if let Value::Scalar(scalar) = self.values[slot?] { Some(scalar) } else { None }
    }

    fn elements(&self, slot: Slot) -> Option<&[Slot]> {
        if let Value::Composite(elements) = &self.values[slot?] { Some(elements) } else { None }
    }
}
