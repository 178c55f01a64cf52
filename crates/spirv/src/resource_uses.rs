//! Which instructions take which descriptor. A descriptor is followed into calls and into sampled images.

use foldhash::{HashMap, HashSet};

use crate::accesses::is_debug_info;
use crate::{Constants, Id, Instruction, Module, Op, StorageClass, Variable};

/// A function is walked once for each set of descriptors that it gets. This ends a module that has too many.
const MOST_STEPS: usize = 1 << 24;

/// An instruction that does more with a descriptor than to pass it on.
#[derive(Clone, Copy)]
pub struct ResourceUse<'a> {
    pub instruction: Instruction<'a>,
    pub variable: Variable<'a>,
    pub element: Element<'a>,
    /// It takes the image that `OpImage` took out of a sampled image.
    pub is_of_image: bool,
    /// For a sampled image, the descriptor that has its sampler.
    pub sampler: Option<(Variable<'a>, Element<'a>)>,
    pub reach: Reach,
}

#[derive(Clone, Copy)]
pub enum Element<'a> {
    /// 0 for a variable that is no array.
    Constant(u64),
    /// With the access chain whose index is no constant.
    Computed(Instruction<'a>),
    /// A whole array, or a constant whose value is not known.
    Unknown,
}

/// Whether an instruction runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    Never,
    Maybe,
    Always,
}

impl Element<'_> {
    pub fn constant(self) -> Option<u64> {
        if let Self::Constant(index) = self { Some(index) } else { None }
    }
}

/// The uses of those variables in a function's call tree. `reach_of` says whether an instruction runs once its own function does.
pub fn resource_uses<'a>(
    module: &Module<'a>,
    (function, variables): (Id, impl Iterator<Item = Variable<'a>>),
    constants: &Constants,
    mut reach_of: impl FnMut(Instruction) -> Reach,
) -> Vec<ResourceUse<'a>> {
    let whole = HashMap::from_iter(variables.map(|variable| {
        let element = if is_array(module, &variable) { Element::Unknown } else { Element::Constant(0) };
        let (instruction, reach) = (variable.declaration, Reach::Always);
        (
            variable.id,
            ResourceUse { instruction, variable, element, is_of_image: false, sampler: None, reach },
        )
    }));
    let (mut pending, mut seen, mut uses, mut steps) =
        (vec![(function, HashMap::default(), Reach::Always)], HashSet::default(), Vec::new(), 0);
    while let Some((function, mut derived, outer)) = pending.pop().filter(|_| steps < MOST_STEPS) {
        steps += module.function(function).len();
        for &instruction in module.function(function).iter().filter(|it| !is_debug_info(module, it)) {
            let find = |id: Id| derived.get(&id).or(whole.get(&id)).copied();
            if let (Op::FunctionCall, [_, _, callee, arguments @ ..]) = (instruction.op, instruction.words) {
                let parameters = module.function(*callee).iter().skip(1).map(Instruction::result);
                let given = Vec::from_iter(
                    parameters.zip(arguments).filter_map(|(parameter, id)| parameter.zip(find(*id))),
                );
                let (reach, names) =
                    (outer.min(reach_of(instruction)), given.iter().map(|(id, it)| (*id, it.identity())));
                if seen.insert((*callee, reach, Vec::from_iter(names))) {
                    pending.push((*callee, given.into_iter().collect(), reach));
                }
                continue;
            }
            let mut passed_on = None;
            for (position, from) in instruction.ids().enumerate().filter_map(|(at, id)| Some((at, find(id)?)))
            {
                let next = (position == 0)
                    .then(|| from.passed_on_by(module, constants, instruction, find))
                    .flatten();
                if next.is_none() || instruction.op == Op::SampledImage {
                    uses.push(ResourceUse { instruction, reach: outer.min(reach_of(instruction)), ..from });
                }
                passed_on = passed_on.or(next);
            }
            derived.extend(instruction.result().zip(passed_on));
        }
    }
    uses
}

impl<'a> ResourceUse<'a> {
    fn identity(&self) -> impl Eq + std::hash::Hash + use<> {
        (self.variable.id, self.element.constant(), self.sampler.map(|it| (it.0.id, it.1.constant())))
    }

    /// What the result stands for, where the instruction only passes its first operand on.
    fn passed_on_by(
        self,
        module: &Module,
        constants: &Constants,
        instruction: Instruction<'a>,
        find: impl Fn(Id) -> Option<Self>,
    ) -> Option<Self> {
        let own = |it: Self| (it.variable, it.element);
        Some(match instruction.op {
            Op::AccessChain | Op::InBoundsAccessChain
                if matches!(self.element, Element::Unknown)
                    && points_to_all(module, instruction, &self.variable) =>
            {
                Self { element: element(module, constants, instruction), ..self }
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => self,
            Op::Load if self.variable.class == StorageClass::UniformConstant => {
                let is_combined = module.definition(instruction.word(0)?)?.op == Op::TypeSampledImage;
                Self { sampler: is_combined.then(|| own(self)), ..self }
            }
            Op::Image => Self { is_of_image: true, sampler: None, ..self },
            Op::SampledImage => {
                Self { is_of_image: false, sampler: find(instruction.word(3)?).map(own), ..self }
            }
            _ => return None,
        })
    }
}

fn is_array(module: &Module, variable: &Variable) -> bool {
    variable.holds.is_some_and(|holds| module.array_levels(holds).next().is_some())
}

/// Whether the chain starts at the whole variable, which a function may have got as its argument.
fn points_to_all(module: &Module, chain: Instruction, variable: &Variable) -> bool {
    chain.word(2).and_then(|base| module.type_of(base)) == variable.declaration.result_type()
}

fn element<'a>(module: &Module, constants: &Constants, chain: Instruction<'a>) -> Element<'a> {
    let Some(index) = chain.word(3) else { return Element::Unknown };
    let is_constant = module.definition(index).is_none_or(|it| it.op.is_constant());
    if is_constant {
        constants.unsigned(index).map_or(Element::Unknown, Element::Constant)
    } else {
        Element::Computed(chain)
    }
}
