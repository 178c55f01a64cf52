//! Holds the sets that are bound at a draw against one program's stages.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, DescriptorBindingFlags as Flags};
use spvguard_calls::ObjectKind;
use spvguard_calls::sanitizer::Mismatch;
use spvguard_check::rules::Rule;
use spvguard_check::rules::bound::{self, Access, Class, Place, Report, Sampler, Slot};

use super::Descriptors;
use super::layouts::{Binding, are_compatible};
use super::programs::{Program, Stage};
use super::resources::Resource;
use super::sets::{Descriptor, Set};
use super::state::BoundSet;
use crate::table::Tracked;

/// An index that is no constant may pick any element, so all of them must have the fault. Longer arrays are passed over.
const MOST_ELEMENTS: u32 = 64;
const BEHIND_A_BRANCH: &str = "the access is behind a branch, and may not happen";

pub struct Judge<'a> {
    pub device: &'a Descriptors,
    pub program: &'a Program,
    pub sets: &'a [Option<BoundSet>],
    pub command: &'static str,
    pub position: &'a dyn Fn() -> String,
    pub found: &'a mut Vec<Mismatch>,
}

/// Descriptors that may be updated after their bind count as they are at the submit.
#[derive(Clone, Copy, PartialEq)]
pub enum Time {
    Recording,
    Submit,
}

/// A binding of a set that is bound.
#[derive(Clone, Copy)]
struct Found<'a> {
    set: &'a Tracked<Set>,
    binding: &'a Binding,
    offsets: &'a [u32],
}

impl<'a> Judge<'a> {
    /// These rules need no second look until another program is bound.
    pub fn whole_program(&mut self, pushed: &[(u64, Vec<bool>)]) {
        for stage in &self.program.stages {
            let has_buffers = || {
                self.program
                    .layout
                    .iter()
                    .flat_map(|it| &it.sets)
                    .flat_map(|it| &it.layout)
                    .any(|it| it.is_unseen)
            };
            let is_unseen = stage.needs.uses_heap || !stage.needs.accesses.is_empty() && has_buffers();
            if is_unseen
                && !self.device.has_said_unseen.load(Relaxed)
                && !self.device.has_said_unseen.swap(true, Relaxed)
            {
                let message =
                    "what is bound through descriptor buffers and heaps cannot be seen, and is not checked"
                        .into();
                self.add(
                    stage,
                    &bound::UNSEEN,
                    Place { instruction: stage.needs.entry, is_certain: true },
                    message,
                );
            }
            let Some(layout) = self.program.layout.as_ref().filter(|_| !stage.needs.uses_heap) else {
                continue;
            };
            let words = pushed.iter().find(|it| it.0 == layout.push_ranges).map(|it| &it.1);
            let is_pushed = |offset: u32| words.is_some_and(|it| it.get(offset as usize / 4) == Some(&true));
            let mut reads = stage.needs.push_reads.iter().zip(&stage.reported[stage.needs.accesses.len()..]);
            let Some((read, reported)) =
                reads.find(|it| it.0.offset.map_or(words.is_none(), |it| !is_pushed(it)))
            else {
                continue;
            };
            if reported.load(Relaxed) == 0 && reported.swap(1, Relaxed) == 0 {
                let message = match read.offset.filter(|_| words.is_some()) {
                    Some(offset) => format!("the push constant at byte {offset} is read, and was not pushed"),
                    None => "push constants are read, and none were pushed with this layout's ranges".into(),
                };
                let is_undefined = words.is_some() || self.device.has_maintenance4;
                let doubt = &mut self.add(stage, &bound::NOT_PUSHED, read.place, message).doubt;
                *doubt = doubt.take().or(is_undefined.then(|| "the value is undefined".into()));
            }
        }
    }

    /// `changed` has a bit for each set to look at. Gives whether some access must wait for the submit.
    pub fn descriptors(&mut self, time: Time, changed: u64) -> bool {
        let (mut has_late, has_changed) = (false, |slot: Slot| changed >> (slot.set % 64) & 1 == 1);
        for stage in self.program.stages.iter().filter(|it| !it.needs.uses_heap) {
            for (access, reported) in stage.needs.accesses.iter().zip(&stage.reported) {
                if !has_changed(access.slot) && !access.sampler.is_some_and(has_changed) {
                    continue;
                }
                let mut unbound = None;
                let mut find = |slot: Slot| {
                    self.find(slot).unwrap_or_else(|why| unbound.replace((slot.set, why)).and(None))
                };
                let (target, sampler) = (
                    find(access.slot),
                    access.sampler.filter(|it| *it != access.slot).map(|it| (it, find(it))),
                );
                if let Some((set, why)) = unbound {
                    let bit = bound::bit_of(&bound::NOT_BOUND);
                    if reported.load(Relaxed) & bit == 0 && reported.fetch_or(bit, Relaxed) & bit == 0 {
                        self.add(
                            stage,
                            &bound::NOT_BOUND,
                            access.place,
                            format!("set {set} is used, and {why}"),
                        );
                    }
                    continue;
                }
                let Some(target) = target else { continue };
                let is_late = [Some(target), sampler.and_then(|it| it.1)]
                    .iter()
                    .flatten()
                    .any(|it| it.binding.flags.contains(Flags::UPDATE_AFTER_BIND));
                has_late |= is_late;
                if is_late == (time == Time::Submit) {
                    let new = self.access(stage, access, (target, sampler), reported.load(Relaxed));
                    (new != 0).then(|| reported.fetch_or(new, Relaxed));
                }
            }
        }
        has_late
    }

    /// Fails for a set that is not bound as it must be. `None` for what we cannot judge, or creation has reported.
    fn find(&self, slot: Slot) -> Result<Option<Found<'a>>, &'static str> {
        let wanted = self.program.layout.as_ref().and_then(|it| it.sets.get(slot.set as usize));
        let Some((wanted, layout)) =
            wanted.and_then(|it| Some((it, it.layout.as_ref().filter(|it| !it.is_unseen)?)))
        else {
            return Ok(None);
        };
        let bound = self.sets.get(slot.set as usize).and_then(Option::as_ref).ok_or("is not bound")?;
        let Some(set) = &bound.set else { return Ok(None) };
        if set.layout.identity != layout.identity
            || !are_compatible(bound.compatibility, wanted.compatibility)
        {
            return Err("was bound with a layout that is not compatible");
        }
        Ok(set.layout.binding(slot.binding).filter(|it| it.count > 0).map(|binding| Found {
            set,
            binding,
            offsets: &bound.offsets,
        }))
    }

    /// Gives the bits of the rules that it has reported now. `separate` is a sampler in a descriptor of its own.
    fn access(
        &mut self,
        stage: &Stage,
        access: &Access,
        (target, separate): (Found, Option<(Slot, Option<Found>)>),
        reported: u32,
    ) -> u32 {
        let may_be_unused =
            |it: Found| it.binding.flags.contains(Flags::PARTIALLY_BOUND) && !access.place.is_certain;
        let mut new = 0;
        let sampler = separate.and_then(|(slot, found)| {
            let (found, element) = found.filter(|it| !may_be_unused(*it)).zip(slot.element)?;
            let sampler = found.with(element, |it| found.sampler(element, it));
            if let (Err(why), true) =
                (sampler, sampler.is_err() && reported & bound::bit_of(&bound::INVALID) == 0)
            {
                self.add(stage, &bound::INVALID, access.place, format!("{} {why}", found.subject(slot)));
                new = bound::bit_of(&bound::INVALID);
            }
            sampler.ok()?
        });
        let elements = match access.slot.element {
            _ if may_be_unused(target) => return new,
            Some(element) => element..element.saturating_add(1),
            None if target.binding.count <= MOST_ELEMENTS => 0..target.binding.count,
            None => return new,
        };
        let mut common = !reported;
        for element in elements.clone() {
            let mut broken = 0;
            target.check(element, access, sampler, &mut |rule, _| broken |= bound::bit_of(rule));
            common &= broken;
            if common == 0 {
                return new;
            }
        }
        let objects = target.with(elements.start, |it| target.names(it));
        target.check(elements.start, access, sampler, &mut |rule, what: fmt::Arguments| {
            if common & bound::bit_of(rule) != 0 {
                self.add(stage, rule, access.place, format!("{} {what}", target.subject(access.slot)))
                    .bound
                    .clone_from(&objects);
            }
        });
        new | common
    }

    fn add(
        &mut self,
        Stage { needs, .. }: &Stage,
        rule: &Rule,
        place: Place,
        message: String,
    ) -> &mut Mismatch {
        self.found.push(Mismatch {
            owner: self.program.id,
            shader: needs.shader,
            stage: needs.stage,
            instruction: place.instruction,
            id: bound::id_at(rule, self.command, self.program.id.0 == ObjectKind::Shader),
            message,
            doubt: (!place.is_certain).then(|| BEHIND_A_BRANCH.into()),
            bound: None,
            position: (self.position)(),
        });
        self.found.last_mut().expect("it was just added")
    }
}

impl Found<'_> {
    fn with<T>(self, element: u32, work: impl FnOnce(&Descriptor) -> T) -> T {
        let place = self.binding.first.saturating_add(element) as usize;
        match self.set.descriptors.read().get(place).filter(|_| element < self.binding.count) {
            Some(descriptor) => work(descriptor),
            None => work(&Descriptor::default()),
        }
    }

    /// Fails with the reason why the descriptor is not valid.
    fn sampler(self, element: u32, descriptor: &Descriptor) -> Result<Option<Sampler>, &'static str> {
        match (self.binding.immutable_samplers.get(element as usize), &descriptor.sampler) {
            (Some(immutable), _) => Ok(immutable.as_ref().map(|it| ***it)),
            _ if descriptor.class.is_none() => Err("was never written"),
            (_, Some(own)) if !own.is_live() => Err("has a sampler that is destroyed"),
            (_, own) => Ok(own.as_ref().map(|it| ***it)),
        }
    }

    fn check(self, element: u32, access: &Access, separate: Option<Sampler>, report: &mut Report) {
        self.with(element, |descriptor| {
            self.check_descriptor(element, descriptor, access, separate, report)
                .unwrap_or_else(|why| report(&bound::INVALID, format_args!("{why}")));
        });
    }

    fn check_descriptor(
        self,
        element: u32,
        descriptor: &Descriptor,
        access: &Access,
        separate: Option<Sampler>,
        report: &mut Report,
    ) -> Result<(), &'static str> {
        let is_constant_sampler = access.class == Class::Other && !self.binding.immutable_samplers.is_empty();
        let class =
            descriptor.class.or(is_constant_sampler.then_some(Class::Other)).ok_or("was never written")?;
        if !class.serves(access.class) {
            let is_mutable = self.binding.kind == vk::DescriptorType::MUTABLE_EXT
                && ![class, access.class].contains(&Class::Other);
            return if is_mutable { Err("is mutable, and holds another type of descriptor") } else { Ok(()) };
        }
        match descriptor.resource.as_ref().map(|it| (it.is_live(), &***it)) {
            Some((false, Resource::Buffer { .. })) => return Err("has a buffer that is destroyed"),
            Some((false, _)) => return Err("has a view that is destroyed"),
            Some((_, Resource::View { of: Some(whole), .. })) if !whole.is_live() => {
                return Err("has a view of something that is destroyed");
            }
            Some((_, Resource::View { view, .. })) => {
                let sampler = if access.sampler == Some(access.slot) {
                    self.sampler(element, descriptor)?
                } else {
                    separate
                };
                access
                    .image
                    .as_ref()
                    .zip(view.as_ref())
                    .inspect(|(image, view)| bound::check_view(image, view, sampler, report));
            }
            Some(_) => {
                let offset =
                    self.binding.first_offset.and_then(|first| self.offsets.get((first + element) as usize));
                let size = descriptor.range.min(descriptor.room.saturating_sub(offset.copied().unwrap_or(0)));
                if size < access.end {
                    let rule = if class == Class::UniformBuffer {
                        &bound::UNIFORM_RANGE
                    } else {
                        &bound::STORAGE_RANGE
                    };
                    report(
                        rule,
                        format_args!("is accessed up to byte {}, and {size} bytes are bound", access.end),
                    );
                }
            }
            None => {}
        }
        Ok(())
    }

    fn subject(self, Slot { set, binding, element }: Slot) -> String {
        match element {
            _ if self.binding.count == 1 => format!("set {set}, binding {binding}"),
            Some(element) => format!("set {set}, binding {binding}, element {element}"),
            None => format!("each element of set {set}, binding {binding}"),
        }
    }

    /// The objects in the descriptor that the program has named.
    fn names(self, Descriptor { resource, sampler, .. }: &Descriptor) -> Option<String> {
        let whole = resource
            .as_ref()
            .and_then(|it| if let Resource::View { of, .. } = &***it { of.as_ref() } else { None });
        let resources = resource.iter().chain(whole).filter_map(|it| {
            it.called(match ***it {
                Resource::Buffer { .. } => "buffer",
                Resource::Image { .. } => "image",
                Resource::View { .. } => "view",
            })
        });
        resources
            .chain(sampler.as_ref().and_then(|it| it.called("sampler")))
            .chain(self.set.called("set"))
            .reduce(|all, next| format!("{all}, {next}"))
    }
}
