//! Create infos with other code in them, from the user's files or from the sanitizer.
//!
//! Only the structures on the way to the code are copied. All else stays the program's own memory, so that outputs,
//! base pipelines and structures that we do not know reach the driver as they are.

use std::ffi::c_void;
use std::hash::{BuildHasher, RandomState};
use std::mem::MaybeUninit;

use super::ignored::Place;
use super::plan::{Plan, Step};
use super::{DeviceState, Scope, View, raw};
use crate::model::structures::{
    VkDebugUtilsObjectNameInfoEXT, VkPipelineShaderStageCreateInfo,
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT, VkShaderCreateInfoEXT,
};
use crate::model::{Definition, Element, Shape};
use crate::{BorrowedCode, Handle, MAX_CODE_SIZE};

/// An offset, and the pointer or the size that goes there.
type Patch = (usize, usize);

/// A shader's binary must start on 16 bytes.
type Block = MaybeUninit<u128>;
const NEXT: usize = size_of::<usize>();

/// Makes one run's module identifiers, pipeline keys and shader binaries useless to every other run.
///
/// The program keeps them in its cache as if they stood for its own code. So a replacement would run again in a
/// later run without us, and the original would come back from the cache in this one.
#[derive(Clone, Copy)]
pub struct Salt(u64);

impl Salt {
    #[expect(clippy::new_without_default, reason = "each is different")]
    pub fn new() -> Self {
        Self(RandomState::new().hash_one(std::process::id()))
    }

    /// It undoes itself, so what the program hands back in the same run reaches the driver as the driver gave it.
    pub fn scramble(self, bytes: &mut [u8]) {
        bytes
            .iter_mut()
            .zip(self.0.to_le_bytes().into_iter().cycle())
            .for_each(|(byte, salt)| *byte ^= salt | 1);
    }
}

/// A create info's place in its call, and a stage's in that create info.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct StagePlace {
    pub info: usize,
    pub stage: usize,
}

/// What takes the place of a program's code.
pub trait Substitutes<'r> {
    /// For code in a create info. A module's own has no place, and only a stage's inline code has a debug name.
    fn code(
        &self,
        place: Option<StagePlace>,
        original: BorrowedCode,
        name: Option<&str>,
    ) -> Option<&'r [u32]>;

    /// For a stage that names a module.
    fn module(&self, place: StagePlace, original: Handle) -> Option<Handle>;
}

/// Owns the copies.
pub struct Replaced {
    pub infos: *const c_void,
    /// The type of an unknown structure that stands before code in its chain, and so kept it from being replaced.
    pub obstacle: Option<i32>,
    /// The stages that such a structure has kept as they were.
    pub blocked: Vec<StagePlace>,
    blocks: Vec<Vec<Block>>,
}

struct Walk<'w, 'r> {
    substitutes: &'w dyn Substitutes<'r>,
    /// The stage that is being walked, and the next one.
    stage: Option<StagePlace>,
    next_stage: StagePlace,
    salt: Salt,
    replaced: Replaced,
}

impl Replaced {
    /// # Safety
    /// `infos` are `count` structures of this kind, under valid usage. They outlive the result, as does the substitutes' code.
    pub unsafe fn new<'r>(
        definition: &'static Definition,
        infos: *const c_void,
        count: u32,
        device: &DeviceState,
        salt: Salt,
        substitutes: &dyn Substitutes<'r>,
    ) -> Self {
        let replaced = Self { infos, obstacle: None, blocked: Vec::new(), blocks: Vec::new() };
        let mut walk = Walk { substitutes, stage: None, next_stage: StagePlace::default(), salt, replaced };
        // SAFETY: the caller's promise.
        let row = unsafe { View::row(definition, infos.cast(), count.into()) };
        let copy = walk.row(row, |walk, info| {
            let patches = walk.structure(info, &Scope::of(info, device));
            walk.next_stage = StagePlace { info: walk.next_stage.info + 1, stage: 0 };
            patches
        });
        Self { infos: copy.map_or(infos, std::ptr::with_exposed_provenance), ..walk.replaced }
    }
}

impl Walk<'_, '_> {
    /// Gives the address of a copy, where any of them changes.
    fn row(
        &mut self,
        row: impl Iterator<Item = View> + Clone,
        mut patch: impl FnMut(&mut Self, View) -> Vec<Patch>,
    ) -> Option<usize> {
        let first = row.clone().next()?;
        let (size, mut patches) = (first.definition.layout().size, Vec::new());
        for (index, view) in row.clone().enumerate() {
            patches
                .extend(patch(self, view).into_iter().map(|(offset, value)| (index * size + offset, value)));
        }
        // SAFETY: the structures lie side by side, and each patch is for a member of one.
        (!patches.is_empty()).then(|| unsafe { self.copy(first.address(0), size * row.count(), &patches) })
    }

    fn structure(&mut self, view: View, scope: &Scope) -> Vec<Patch> {
        let is_ignored = Plan::all()[view.definition.index].is_chain_ignored;
        let has_chain = !is_ignored.is_some_and(|it| it(&Place { scope, owner: view, head: None }));
        let outer = self.stage;
        if [&VkPipelineShaderStageCreateInfo, &VkShaderCreateInfoEXT].contains(&view.definition) {
            self.stage = Some(self.next_stage);
            self.next_stage.stage += 1;
        }
        let mut patches = self.members(view, None, scope);
        patches.extend(has_chain.then(|| self.chain(view, scope)).flatten());
        self.stage = outer;
        patches
    }

    /// The chain is patched from its end, since copying a structure changes the pointer of the one before it.
    fn chain(&mut self, head: View, scope: &Scope) -> Option<Patch> {
        let mut next = None;
        for (kind, known) in Vec::from_iter(head.chain()).into_iter().rev() {
            next = match known {
                Some(known) => self
                    .row(std::iter::once(known), |walk, view| {
                        walk.members(view, Some(head), scope).into_iter().chain(next).collect()
                    })
                    .map(|it| (NEXT, it)),
                None => {
                    self.replaced.obstacle = self.replaced.obstacle.or(next.map(|_| kind));
                    self.replaced.blocked.extend(next.and(self.stage));
                    None
                }
            };
        }
        next
    }

    fn members(&mut self, owner: View, head: Option<View>, scope: &Scope) -> Vec<Patch> {
        let (definition, mut patches) = (owner.definition, Vec::new());
        let offsets = &definition.layout().offsets;
        for &Step { member, offset, is_ignored, .. } in &Plan::all()[definition.index].steps {
            let is_binary = scope.is_binary && *definition == VkShaderCreateInfoEXT && member.name == "pCode";
            if !is_binary && is_ignored.is_some_and(|it| it(&Place { scope, owner, head })) {
                continue;
            }
            let bytes = |size: usize| {
                let (start, size) = (owner.number(member.name) as usize, owner.number_at(size));
                // SAFETY: the driver does not ignore it, so it is null or has that size.
                unsafe {
                    raw::items(
                        std::ptr::with_exposed_provenance::<u8>(start),
                        if size > MAX_CODE_SIZE { 0 } else { size as u32 },
                    )
                }
            };
            match member.shape {
                Shape::Code(size) if is_binary => {
                    patches.extend(self.scrambled(bytes(size)).map(|it| (offset, it)))
                }
                Shape::Code(size) => {
                    let (original, name) = (BorrowedCode::new(bytes(size)), head.and_then(debug_name));
                    if let Some(words) = self.substitutes.code(self.stage, original, name.as_deref()) {
                        patches.extend([
                            (offset, words.as_ptr().expose_provenance()),
                            (offsets[size], size_of_val(words)),
                        ]);
                    }
                }
                Shape::Bytes(size) if *definition == VkPipelineShaderStageModuleIdentifierCreateInfoEXT => {
                    patches.extend(self.scrambled(bytes(size)).map(|it| (offset, it)));
                }
                Shape::Inline(Element::Handle(_))
                    if *definition == VkPipelineShaderStageCreateInfo && owner.is_set(member.name) =>
                {
                    // A handle takes two patches where a pointer has 32 bits.
                    let module = self
                        .stage
                        .and_then(|it| self.substitutes.module(it, owner.number(member.name)))
                        .map(Handle::to_ne_bytes);
                    let parts =
                        module.iter().flat_map(|it| it.as_chunks().0).map(|it| usize::from_ne_bytes(*it));
                    patches.extend((offset..).step_by(size_of::<usize>()).zip(parts));
                }
                Shape::Inline(Element::Struct(inner)) => {
                    // SAFETY: the member is such a structure.
                    let inner = self.structure(unsafe { View::new(inner, owner.address(offset)) }, scope);
                    patches.extend(inner.into_iter().map(|(at, value)| (offset + at, value)));
                }
                Shape::Pointer(Element::Struct(_)) | Shape::List(Element::Struct(_), _) => {
                    // SAFETY: the driver does not ignore it.
                    let row = unsafe { owner.parts(member.name) };
                    patches.extend(
                        self.row(row, |walk, view| walk.structure(view, scope)).map(|it| (offset, it)),
                    );
                }
                _ => {}
            }
        }
        patches
    }

    /// The driver does not know another run's identifier or binary then, so the program comes back with the code.
    fn scrambled(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut bytes = bytes.to_vec();
        self.salt.scramble(&mut bytes);
        // SAFETY: it has that many bytes.
        (!bytes.is_empty()).then(|| unsafe { self.copy(bytes.as_ptr(), bytes.len(), &[]) })
    }

    /// # Safety
    /// `start` has `size` bytes, and each patch lies within them.
    unsafe fn copy(&mut self, start: *const u8, size: usize, patches: &[Patch]) -> usize {
        let mut block = vec![Block::uninit(); size.div_ceil(size_of::<Block>())];
        let copy = block.as_mut_ptr().cast::<u8>();
        // SAFETY: the caller's promise, and the block has room.
        unsafe {
            copy.copy_from_nonoverlapping(start, size);
            patches
                .iter()
                .for_each(|(offset, value)| copy.add(*offset).cast::<usize>().write_unaligned(*value));
        }
        self.replaced.blocks.push(block);
        copy.expose_provenance()
    }
}

fn debug_name(stage: View) -> Option<String> {
    let name = stage.chained(&VkDebugUtilsObjectNameInfoEXT)?.number("pObjectName") as usize;
    // SAFETY: valid usage, under which it is null or a C string.
    unsafe { raw::text(std::ptr::with_exposed_provenance(name)) }
}
