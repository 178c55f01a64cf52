//! How much memory types take. All arithmetic saturates.

use foldhash::HashMap;

use crate::{Constants, Decoration, Id, Module, Op, Type};

/// The least that any layout needs, and the most that the specification lets a driver take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub least: u64,
    pub most: u64,
}

impl std::ops::Add for Bounds {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { least: self.least.saturating_add(other.least), most: self.most.saturating_add(other.most) }
    }
}

#[derive(Clone, Copy)]
struct Footprint {
    /// With no padding, and a byte for a Boolean.
    packed: u64,
    std430: u64,
    alignment: u64,
    /// By the layout decorations, to the end of the last byte in use.
    explicit: Option<u64>,
}

impl Footprint {
    fn scalar(bytes: u64) -> Self {
        Self { packed: bytes, std430: bytes, alignment: bytes.max(1), explicit: Some(bytes) }
    }

    fn repeated(self, count: u64, explicit: Option<u64>) -> Self {
        let std430 = round_up(self.std430, self.alignment).saturating_mul(count);
        Self { packed: self.packed.saturating_mul(count), std430, alignment: self.alignment, explicit }
    }
}

pub struct Footprints<'m> {
    module: &'m Module<'m>,
    types: HashMap<Id, Footprint>,
    /// For an array with strides: its innermost element's type, and where the last one starts.
    last_elements: HashMap<Id, (Id, u64)>,
}

impl<'m> Footprints<'m> {
    pub fn measure(module: &'m Module<'m>, constants: &Constants) -> Self {
        let mut this = Self { module, types: HashMap::default(), last_elements: HashMap::default() };
        // Types stand before their uses, so no depth of nesting recurses or repeats work.
        for instruction in module.instructions.iter().take_while(|it| it.op != Op::Function) {
            let Some(id) = instruction.result() else { continue };
            let footprint = this.footprint(id, constants);
            this.types.extend(footprint.map(|footprint| (id, footprint)));
        }
        this
    }

    /// A Block takes exactly what its decorations say. Any other type is the driver's to lay out.
    pub fn bounds(&self, id: Id) -> Option<Bounds> {
        let footprint = self.of(id)?;
        if self.module.is_decorated(id, Decoration::Block) {
            return footprint.explicit.map(|end| Bounds { least: end, most: end });
        }
        Some(Bounds { least: footprint.packed, most: footprint.std430 })
    }

    /// What variables of these types take together. Blocks overlap; the rest follow each other in
    /// any order. Types of unknown size are left out.
    pub fn total(&self, types: &[Id]) -> Bounds {
        let (blocks, loose): (Vec<Id>, Vec<Id>) =
            types.iter().partition(|id| self.module.is_decorated(**id, Decoration::Block));
        let largest_block = blocks.iter().filter_map(|id| self.bounds(*id)).max_by_key(|it| it.least);
        let loose: Vec<_> = loose.iter().filter_map(|id| self.of(*id)).collect();
        let sum = |size: &dyn Fn(&Footprint) -> u64| loose.iter().map(size).fold(0, u64::saturating_add);

        // Two ceilings on the worst order. Each is the tighter one for some sets of variables.
        let widest = loose.iter().map(|it| it.alignment).max().unwrap_or(1);
        let in_whole_slots = sum(&|it| round_up(it.std430, widest));
        let grain = loose.iter().map(|it| 1 << it.std430.trailing_zeros().min(32)).min().unwrap_or(1);
        let with_widest_gaps = sum(&|it| it.std430.saturating_add(it.alignment.saturating_sub(grain)));

        let loose = Bounds { least: sum(&|it| it.packed), most: in_whole_slots.min(with_widest_gaps) };
        largest_block.unwrap_or_default() + loose
    }

    /// Where a struct's member starts and ends by its decorations.
    pub fn member_range(&self, id: Id, index: u32, member: Id) -> Option<std::ops::Range<u64>> {
        let start = u64::from(self.module.member_decoration(id, index, Decoration::Offset)?);
        let (innermost, last_start) = self.last_elements.get(&member).copied().unwrap_or((member, 0));
        let last_size = match self.module.as_type(innermost) {
            Type::Matrix { column, columns } => self.explicit_matrix(id, index, column, columns)?,
            _ => self.of(innermost)?.explicit?,
        };
        Some(start..start.saturating_add(last_start).saturating_add(last_size))
    }

    fn of(&self, id: Id) -> Option<Footprint> {
        // A physical pointer may be declared after the struct that holds it.
        let is_pointer = matches!(self.module.as_type(id), Type::Pointer { .. });
        if is_pointer { Some(Footprint::scalar(8)) } else { self.types.get(&id).copied() }
    }

    fn footprint(&mut self, id: Id, constants: &Constants) -> Option<Footprint> {
        Some(match self.module.as_type(id) {
            Type::Bool => Footprint { packed: 1, ..Footprint::scalar(4) },
            Type::Number(number) => Footprint::scalar(number.width.div_ceil(8).into()),
            Type::Vector { component, count } => {
                let (component, count) = (self.of(component)?, u64::from(count));
                let alignment = component.alignment.saturating_mul(if count == 2 { 2 } else { 4 });
                let explicit = Some(component.std430.saturating_mul(count));
                Footprint { alignment, ..component.repeated(count, explicit) }
            }
            Type::Matrix { column, columns } => self.of(column)?.repeated(columns.into(), None),
            Type::Array { element, length } => {
                let length = u64::try_from(constants.integer(length?)?).ok()?;
                if let Some(stride) = self.module.decoration(id, Decoration::ArrayStride) {
                    let (innermost, inner) =
                        self.last_elements.get(&element).copied().unwrap_or((element, 0));
                    let outer = length.saturating_sub(1).saturating_mul(stride.into());
                    self.last_elements.insert(id, (innermost, outer.saturating_add(inner)));
                }
                self.of(element)?.repeated(length, None)
            }
            Type::Struct { members } => self.structure(id, members)?,
            Type::Pointer { .. } | Type::Other => return None,
        })
    }

    fn structure(&self, id: Id, members: &[Id]) -> Option<Footprint> {
        let mut whole = Footprint::scalar(0);
        for (index, member) in (0..).zip(members) {
            let part = self.of(*member)?;
            let end = self.member_range(id, index, *member).map(|range| range.end);
            whole = Footprint {
                packed: whole.packed.saturating_add(part.packed),
                std430: round_up(whole.std430, part.alignment).saturating_add(part.std430),
                alignment: whole.alignment.max(part.alignment),
                explicit: whole.explicit.zip(end).map(|(so_far, end)| so_far.max(end)),
            };
        }
        Some(Footprint { std430: round_up(whole.std430, whole.alignment), ..whole })
    }

    fn explicit_matrix(&self, id: Id, index: u32, column: Id, columns: u32) -> Option<u64> {
        let Type::Vector { component, count: rows } = self.module.as_type(column) else { return None };
        let stride = u64::from(self.module.member_decoration(id, index, Decoration::MatrixStride)?);
        let row_major = self.module.is_member_decorated(id, index, Decoration::RowMajor);
        let (vectors, length) = if row_major { (rows, columns) } else { (columns, rows) };
        let last = self.of(component)?.std430.saturating_mul(length.into());
        Some((u64::from(vectors.saturating_sub(1)) * stride).saturating_add(last))
    }
}

fn round_up(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}
