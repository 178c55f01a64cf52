//! A call's create infos with sanitized or rewritten stages in them.
//!
//! The program's own modules keep their code. A stage gets a module of ours for the length of the call, so that its checks
//! can fit its pipeline, and so that the call can be made again as it was.

use spvguard_calls::rewrites::Rewriting;
use spvguard_os::sync::Mutex;
use spvguard_run::settings::Settings;
use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::null;
use std::sync::Arc;

use ash::vk::{self, Handle as _};
use spvguard_calls::capture::{Replaced, Salt, StagePlace, Substitutes};
use spvguard_calls::model::Definition;
use spvguard_calls::sanitizer::{Coverage, Order, Outcome};
use spvguard_calls::{BorrowedCode, CallId, Handle};
use spvguard_journal::Record;
use spvguard_run::log_once;

use crate::commands::DeviceCommands;
use crate::recording::Recording;
use crate::sanitizer::Sanitizer;

pub struct Swapper {
    order: Arc<Order>,
    device: vk::Device,
    /// The report buffer's address. Without a buffer the order has no checks, or an obstacle for every stage.
    address: u64,
    /// Keeps this device's code out of the program's caches.
    pub salt: Salt,
    /// The modules of creations that the driver has deferred.
    deferred_modules: Mutex<Vec<vk::ShaderModule>>,
}

pub struct SwappedCall {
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

impl Swapper {
    /// `None` where the user has no code changed.
    pub fn new(
        device: vk::Device,
        settings: &Settings,
        sanitizer: Option<&Sanitizer>,
        recording: &Recording,
    ) -> Option<Self> {
        let (address, obstacles) = sanitizer.map(|it| (it.address, it.obstacles.clone())).unwrap_or_default();
        let mut order = Order {
            options: settings.sanitize.clone(),
            rewrites: settings.rewrites.clone(),
            only: settings.only.clone(),
            obstacles,
        };
        order.options.kinds.retain(|_| sanitizer.is_some());
        if !order.rewrites.is_empty() {
            recording.record(|_| {
                Record::Rewritten(Rewriting { rewrites: order.rewrites.to_string(), ..Rewriting::default() })
            });
        }
        if !settings.sanitize.kinds.is_empty() {
            recording.record(|_| Record::Sanitized(Coverage::default()));
        }
        (sanitizer.is_some() || !order.rewrites.is_empty()).then(|| Self {
            order: order.into(),
            device,
            address,
            salt: Salt::new(),
            deferred_modules: Mutex::default(),
        })
    }

    /// # Safety
    /// The device is about to be destroyed, and `next` are its commands.
    pub unsafe fn destroy(&self, next: &DeviceCommands) {
        let modules = std::mem::take(&mut *self.deferred_modules.lock());
        // SAFETY: the caller's promise, under which no creation goes on.
        unsafe { destroy_modules(self.device, next, modules) }
    }
    /// Waits for the checker's code. `call` is `None` where it is not recorded.
    ///
    /// # Safety
    /// `infos` are that call's `count` structures of this kind, under valid usage, and outlive the result.
    pub unsafe fn swap(
        &self,
        (recording, next): (&Recording, &DeviceCommands),
        call: Option<CallId>,
        definition: &'static Definition,
        (infos, count): (*const c_void, u32),
    ) -> SwappedCall {
        let unanswered =
            || vec![vec![Outcome::Unchanged("the checker did not answer".into())]; count as usize];
        let mut outcomes =
            call.and_then(|it| recording.new_stages(it, &self.order)).unwrap_or_else(unanswered);
        for outcome in outcomes.iter_mut().flatten() {
            if let Outcome::Made(code) = outcome {
                code.set_address(self.address);
            }
        }
        let stages = Stages { outcomes: &outcomes, device: self.device, next, swapped: RefCell::default() };
        // SAFETY: the caller's promise, and the code lives as long as the result.
        let copies = unsafe { Replaced::new(definition, infos, count, &recording.state, self.salt, &stages) };
        let swapped = stages.swapped.into_inner();
        for (info, outcomes) in outcomes.iter_mut().enumerate() {
            for (stage, outcome) in outcomes.iter_mut().enumerate().filter(|it| it.1.has_new_code()) {
                let place = StagePlace { info, stage };
                if copies.blocked.contains(&place) || swapped.iter().all(|it| it.0 != place) {
                    *outcome = Outcome::Unchanged("its code could not be swapped".into());
                }
            }
        }
        SwappedCall {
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
        mut call: SwappedCall,
        made: Option<&[Handle]>,
    ) {
        let (mut coverage, mut rewriting) = (Coverage::default(), Rewriting::default());
        let counted = call
            .outcomes
            .iter()
            .enumerate()
            .filter(|it| made.is_none_or(|made| made.get(it.0).is_some_and(|it| *it != 0)));
        for outcome in counted.flat_map(|it| it.1) {
            coverage.count(outcome);
            rewriting.count(outcome);
        }
        if !self.order.options.kinds.is_empty() {
            recording.record(|_| Record::Sanitized(coverage));
        }
        if rewriting != Rewriting::default() && !self.order.rewrites.is_empty() {
            recording.record(|_| Record::Rewritten(rewriting));
        }
        let modules = std::mem::take(&mut call.modules);
        if made.is_none() {
            self.deferred_modules.lock().extend(modules);
            return std::mem::forget(call);
        }
        // SAFETY: the modules are ours, and the driver has returned.
        unsafe { destroy_modules(self.device, next, modules) }
    }
}

impl SwappedCall {
    pub fn has_new_code(&self) -> bool {
        self.outcomes.iter().flatten().any(Outcome::has_new_code)
    }

    /// The driver has refused the call, which now goes down as it was.
    pub fn give_up(&mut self) {
        log_once!(
            warn,
            "the driver has refused a call with sanitized or rewritten shaders; such a call is made again with the program's own"
        );
        for outcome in self.outcomes.iter_mut().flatten().filter(|it| it.has_new_code()) {
            *outcome = Outcome::Unchanged("the driver refused the call with the changed code".into());
        }
    }
}

impl<'a> Stages<'a> {
    fn words(&self, place: StagePlace) -> Option<&'a [u32]> {
        match self.outcomes.get(place.info)?.get(place.stage)? {
            outcome @ Outcome::Made(code) if outcome.has_new_code() => Some(&code.words),
            _ => None,
        }
    }
}

impl<'a> Substitutes<'a> for Stages<'a> {
    fn code(&self, place: Option<StagePlace>, _: BorrowedCode, _: Option<&str>) -> Option<&'a [u32]> {
        let words = self.words(place?)?;
        self.swapped.borrow_mut().push((place?, vk::ShaderModule::null()));
        Some(words)
    }

    fn module(&self, place: StagePlace, _: Handle) -> Option<Handle> {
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
unsafe fn destroy_modules(device: vk::Device, next: &DeviceCommands, modules: Vec<vk::ShaderModule>) {
    for module in modules.into_iter().filter(|it| !it.is_null()) {
        // SAFETY: the caller's promise.
        next.destroy_module.inspect(|destroy| unsafe { destroy(device, module, null()) });
    }
}
