//! What the hooks must know of a graphics library to read a create info that links it.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::Handle;

/// The state that a pipeline's stages before rasterization leave a use for. The driver ignores
/// the rest, so its pointers may be garbage.
#[derive(Clone, Copy, PartialEq)]
pub struct Needs {
    /// False with a mesh shader.
    pub vertex_input: bool,
    /// False where all primitives are discarded.
    pub fragments: bool,
}

impl Needs {
    pub const ALL: Self = Self { vertex_input: true, fragments: true };
    const NONE: Self = Self { vertex_input: false, fragments: false };
}

/// With a count, since a driver may give one handle to several equal objects.
#[derive(Default)]
pub struct Libraries(Mutex<HashMap<Handle, (u32, Needs)>>);

impl Libraries {
    pub fn add(&self, library: Handle, needs: Needs) {
        self.0.lock().entry(library).or_insert((0, needs)).0 += 1;
    }

    pub fn remove(&self, pipeline: Handle) {
        let mut all = self.0.lock();
        match all.get_mut(&pipeline) {
            Some((count, _)) if *count > 1 => *count -= 1,
            _ => _ = all.remove(&pipeline),
        }
    }

    /// A library that we missed may have made any pointer meaningless.
    pub fn needs(&self, linked: &[Handle]) -> Needs {
        linked.iter().fold(Needs::ALL, |all, library| {
            let own = self.0.lock().get(library).map_or(Needs::NONE, |it| it.1);
            Needs {
                vertex_input: all.vertex_input && own.vertex_input,
                fragments: all.fragments && own.fragments,
            }
        })
    }
}
