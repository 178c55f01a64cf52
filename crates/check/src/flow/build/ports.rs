//! Which location or built-in each scalar of an input or an output is.

use super::Builder;
use crate::flow::Port;
use spirv::{Decoration, Id, Interface, StorageClass, Variable};

/// Far more than any GPU passes between stages.
const MOST_PORTS: u64 = 1024;

impl Builder<'_> {
    /// `holds` is the type for one vertex or primitive. Empty where the variable is too large.
    pub(super) fn ports(&self, variable: &Variable, holds: Id) -> Vec<Port> {
        let count = Some(self.shapes.scalars(holds)).filter(|it| *it <= MOST_PORTS).unwrap_or(0) as usize;
        let interface =
            if variable.class == StorageClass::Input { self.program.inputs } else { self.program.outputs };
        let ports = Some(self.built_ins(interface, variable, holds))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| self.locations(interface, variable));
        if ports.len() == count { ports } else { vec![Port::Other; count] }
    }

    fn built_ins(&self, interface: &Interface, variable: &Variable, holds: Id) -> Vec<Port> {
        let own = interface.built_ins.iter().filter(|it| it.variable.id == variable.id);
        let ports = own.flat_map(|it| {
            let scalars = self.shapes.scalars(if it.part.member.is_some() { it.holds } else { holds });
            (0..scalars.min(MOST_PORTS)).map(|component| Port::BuiltIn(it.built_in, component as u8))
        });
        ports.take(MOST_PORTS as usize + 1).collect()
    }

    fn locations(&self, interface: &Interface, variable: &Variable) -> Vec<Port> {
        let module = self.program.module;
        let has = |decoration| {
            module.parts(variable).iter().any(|it| module.is_part_decorated(variable, it.0, decoration))
        };
        let is_flat =
            [Decoration::Flat, Decoration::PerVertexKHR, Decoration::PerPrimitiveEXT].into_iter().any(has);
        let own = interface.slots.iter().filter(|it| it.variable.id == variable.id);
        let words = own.flat_map(|slot| slot.words().step_by(if slot.number.width == 64 { 2 } else { 1 }));
        words
            .map(|(location, component)| Port::Location {
                location: location as u16,
                component: component as u8,
                is_flat,
            })
            .collect()
    }
}
