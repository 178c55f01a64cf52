//! A call's create infos with sanitized stages in them.
//!
//! The program's own modules keep their code. A stage gets a module of ours for the length of the call, so that its checks
//! can fit its pipeline, and so that the call can be made again as it was.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::null;

use ash::vk::{self, Handle as _};
use spvguard_calls::capture::{Replaced, StagePlace, Substitutes};
use spvguard_calls::model::Definition;
use spvguard_calls::sanitizer::{Coverage, Outcome};
use spvguard_calls::{BorrowedCode, CallId, Handle};
use spvguard_journal::Record;
use spvguard_run::log_once;

use super::Sanitizer;
use crate::commands::DeviceCommands;
use crate::recording::Recording;

pub struct SanitizedCall {
    pub infos: *const c_void,
    /// For each create info, those of its stages.
    outcomes: Vec<Vec<Outcome>>,
    modules: Vec<vk::ShaderModule>,
    _copies: Replaced,
}

struct Stages<'a> {
    outcomes: &'a [Vec<Outcome>],
    device: vk::Device,
    next: &'a DeviceCommands,
    /// The stages that were swapped, each with its new module or null.
    swapped: RefCell<Vec<(StagePlace, vk::ShaderModule)>>,
}

impl Sanitizer {
    /// Waits for the checker's code. `call` is `None` where it is not recorded.
    ///
    /// # Safety
    /// `infos` are that call's `count` structures of this kind, under valid usage, and outlive the result.
    pub unsafe fn sanitize(
        &self,
        (recording, next): (&Recording, &DeviceCommands),
        call: Option<CallId>,
        definition: &'static Definition,
        (infos, count): (*const c_void, u32),
    ) -> SanitizedCall {
        let unanswered =
            || vec![vec![Outcome::Unchanged("the checker did not answer".into())]; count as usize];
        let mut outcomes =
            call.and_then(|it| recording.sanitized_stages(it, &self.order)).unwrap_or_else(unanswered);
        for outcome in outcomes.iter_mut().flatten() {
            if let Outcome::Sanitized(code) = outcome {
                code.set_address(self.address);
            }
        }
        let stages = Stages { outcomes: &outcomes, device: self.device, next, swapped: RefCell::default() };
        // SAFETY: the caller's promise, and the code lives as long as the result.
        let copies = unsafe { Replaced::new(definition, infos, count, &recording.state, self.salt, &stages) };
        let swapped = stages.swapped.into_inner();
        for (info, outcomes) in outcomes.iter_mut().enumerate() {
            for (stage, outcome) in outcomes.iter_mut().enumerate().filter(|it| it.1.has_checks()) {
                let place = StagePlace { info, stage };
                if copies.blocked.contains(&place) || swapped.iter().all(|it| it.0 != place) {
                    *outcome = Outcome::Unchanged("its code could not be swapped".into());
                }
            }
        }
        SanitizedCall {
            infos: copies.infos,
            outcomes,
            modules: swapped.into_iter().map(|it| it.1).collect(),
            _copies: copies,
        }
    }

    /// Counts the stages of the create infos for which the driver has made something. Without `made` it is still at work.
    pub fn finish(
        &self,
        (recording, next): (&Recording, &DeviceCommands),
        mut call: SanitizedCall,
        made: Option<&[Handle]>,
    ) {
        let mut coverage = Coverage::default();
        let counted = call
            .outcomes
            .iter()
            .enumerate()
            .filter(|it| made.is_none_or(|made| made.get(it.0).is_some_and(|it| *it != 0)));
        counted.flat_map(|it| it.1).for_each(|it| coverage.count(it));
        recording.record(|_| Record::Sanitized(coverage));
        let modules = std::mem::take(&mut call.modules);
        if made.is_none() {
            self.deferred_modules.lock().extend(modules);
            return std::mem::forget(call);
        }
        // SAFETY: the modules are ours, and the driver has returned.
        unsafe { destroy_modules(self.device, next, modules) }
    }
}

impl SanitizedCall {
    pub fn has_checks(&self) -> bool {
        self.outcomes.iter().flatten().any(Outcome::has_checks)
    }

    /// The driver has refused the call, which now goes down as it was.
    pub fn give_up(&mut self) {
        log_once!(
            warn,
            "the driver has refused a call with sanitized shaders; such a call is made again with the program's own"
        );
        for outcome in self.outcomes.iter_mut().flatten().filter(|it| it.has_checks()) {
            *outcome = Outcome::Unchanged("the driver refused the call with the sanitized code".into());
        }
    }
}

impl<'a> Stages<'a> {
    fn words(&self, place: StagePlace) -> Option<&'a [u32]> {
        match self.outcomes.get(place.info)?.get(place.stage)? {
            outcome @ Outcome::Sanitized(code) if outcome.has_checks() => Some(&code.words),
            _ => None,
        }
    }
}

impl<'a> Substitutes<'a> for Stages<'a> {
    fn code(&self, place: Option<StagePlace>, _: BorrowedCode) -> Option<&'a [u32]> {
        let words = self.words(place?)?;
        self.swapped.borrow_mut().push((place?, vk::ShaderModule::null()));
        Some(words)
    }

    fn module(&self, place: StagePlace) -> Option<Handle> {
        let (info, mut module) =
            (vk::ShaderModuleCreateInfo::default().code(self.words(place)?), vk::ShaderModule::null());
        // SAFETY: the device lives during its call, and the code is valid.
        unsafe { self.next.create_module?(self.device, &info, null(), &mut module) }.result().ok()?;
        self.swapped.borrow_mut().push((place, module));
        Some(module.as_raw())
    }
}

/// # Safety
/// Each module is ours or null, and no creation is using it.
pub unsafe fn destroy_modules(device: vk::Device, next: &DeviceCommands, modules: Vec<vk::ShaderModule>) {
    for module in modules.into_iter().filter(|it| !it.is_null()) {
        // SAFETY: the caller's promise.
        next.destroy_module.inspect(|destroy| unsafe { destroy(device, module, null()) });
    }
}
