//! Puts one device's calls into the journal, and applies the mode to them.

use crate::replacing::Replacer;
use spvguard_check::rules::bound::Needs;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;
use spvguard_calls::Shaders;
use spvguard_calls::capture::{Capture, DeviceState, PendingCall, Replaced};
use spvguard_calls::model::Definition;
use spvguard_calls::sanitizer::{Coverage, Order, Outcome};
use spvguard_calls::{Call, CallId, Command, CreateInfo, Device, DeviceId, Handle, ObjectId, ObjectKind};
use spvguard_check::Severity;
use spvguard_journal::Record;
use spvguard_os as os;
use spvguard_run::log_once;
use spvguard_run::protocol::Request;
use spvguard_run::recorder::Recorder;
use spvguard_run::settings::{Mode, Settings};

use crate::instance::Instance;

pub struct Recording {
    recorder: &'static Recorder,
    id: DeviceId,
    mode: Mode,
    instance: Arc<Instance>,
    pub state: DeviceState,
    pub replacer: Option<Replacer>,
    /// A fault has gone to the journal, and the program's messengers have not heard of it.
    has_untold: AtomicBool,
}

/// The user's mode keeps this call from the driver.
pub struct Refused;

/// A call that is in the journal.
pub struct RecordedCall {
    pub id: CallId,
    pending: PendingCall,
}

impl Recording {
    pub fn start(device: &Device, settings: &Settings, instance: Arc<Instance>) -> Self {
        let can_name = instance.has_debug_utils() || device.has_extension("VK_EXT_debug_marker");
        let (recorder, id) = Recorder::with_device(device, settings, can_name);

        if device.has_extension("VK_AMDX_shader_enqueue") {
            log_once!(info, "execution graph pipelines are not checked; their shader modules are");
        }
        if settings.checks_descriptors {
            log_once!(info, "what is bound is checked at each draw");
        }
        spvguard_calls::capture::prepare();
        Self {
            recorder,
            id,
            mode: settings.mode,
            instance,
            state: DeviceState::default(),
            replacer: Replacer::new(recorder),
            has_untold: AtomicBool::new(false),
        }
    }

    /// For a key that the driver has made of code that may be a replacement.
    pub fn scramble(&self, key: &mut [u8]) {
        self.replacer.iter().for_each(|it| it.salt().scramble(key));
    }

    /// `None` where the user replaces no shader.
    ///
    /// # Safety
    /// `infos` are `count` structures of this kind, under valid usage, that outlive the result.
    pub unsafe fn replace(
        &self,
        definition: &'static Definition,
        infos: *const c_void,
        count: u32,
    ) -> Option<Replaced> {
        let replacer = self.replacer.as_ref()?;
        // SAFETY: the caller's promise, and the recorder is never freed.
        let replaced =
            unsafe { Replaced::new(definition, infos, count, &self.state, replacer.salt(), replacer) };
        if let Some(kind) = replaced.obstacle {
            log_once!(
                warn,
                "a shader keeps its own code after all: it stands behind a structure of the unknown type {kind}"
            );
        }
        Some(replaced)
    }

    /// Puts the call into the journal and, where the mode says so, waits for its verdict.
    /// `None` is a call that goes through unrecorded.
    pub fn begin_call<'a>(
        &'a self,
        command: Command,
        read: impl FnOnce(&mut Capture<'a>) -> Vec<CreateInfo>,
    ) -> Result<Option<RecordedCall>, Refused> {
        let mut capture = Capture::new(&self.state);
        let call = Call { device: self.id, thread: os::thread_id(), command, infos: read(&mut capture) };
        let Some(id) = self.recorder.begin(&capture.code, call) else { return Ok(None) };
        if self.mode != Mode::Background {
            self.wait_for_verdict(id)?;
        }
        Ok(Some(RecordedCall { id, pending: capture.pending }))
    }

    /// For each create info, the outcomes of its stages. `None` where the checker gives none.
    pub fn new_stages(&self, call: CallId, order: &Arc<Order>) -> Option<Vec<Vec<Outcome>>> {
        self.recorder.ask(&Request::Sanitize(call, order.clone())).outcomes
    }

    /// For each create info, what its stages need of their descriptors. The totals count those that give no answer.
    pub fn needs(&self, call: Option<CallId>, only: &Arc<Shaders>) -> Vec<Vec<Needs>> {
        let all = call.and_then(|it| self.recorder.ask(&Request::Reflect(it, only.clone())).needs);
        let missing =
            all.as_ref().map_or(1, |all| all.iter().flatten().filter(|it| it.is_none()).count() as u64);
        if missing > 0 {
            let gap = "no check of descriptors, since the call was deferred or the checker could not read it";
            self.recorder.record(&Record::Sanitized(Coverage {
                in_part: [(gap.into(), missing)].into(),
                ..Coverage::default()
            }));
        }
        all.into_iter().flatten().map(|it| it.into_iter().flatten().collect()).collect()
    }

    /// For a record that gives a new finding.
    pub fn record_fault(&self, record: impl FnOnce(DeviceId) -> Record) {
        self.record(record);
        self.has_untold.store(true, Relaxed);
    }

    /// Where the mode waits for verdicts, the program's messengers hear of what its running shaders have reported too.
    pub fn tell_faults(&self) {
        if self.mode != Mode::Background && self.has_untold.swap(false, Relaxed) {
            self.recorder
                .ask(&Request::Faults)
                .notices
                .iter()
                .for_each(|notice| self.instance.tell_messengers(notice));
        }
    }

    fn wait_for_verdict(&self, call: CallId) -> Result<(), Refused> {
        let notices = self.recorder.ask(&Request::Verdict(call)).notices;
        notices.iter().for_each(|notice| self.instance.tell_messengers(notice));
        if self.mode == Mode::Refuse && notices.iter().any(|notice| notice.severity == Severity::Error) {
            self.recorder.record(&Record::Withheld(call));
            log_once!(
                warn,
                "that call is refused with VK_ERROR_VALIDATION_FAILED_EXT; a program that ignores the error may crash on the null handle"
            );
            return Err(Refused);
        }
        Ok(())
    }

    pub fn end_call(
        &self,
        RecordedCall { id, pending }: RecordedCall,
        result: vk::Result,
        handles: Vec<Handle>,
    ) {
        pending.add_to(&self.state, &handles);
        if result.as_raw() < 0 {
            self.recorder.record(&Record::Excused { call: id, items: pending.excused(&handles) });
        }
        self.recorder.record(&Record::Returned { call: id, result: result.as_raw(), handles });
    }

    /// For an object that holds no code.
    pub fn created<'a>(
        &'a self,
        kind: ObjectKind,
        handle: Handle,
        read: impl FnOnce(&mut Capture<'a>) -> Vec<CreateInfo>,
    ) {
        let mut capture = Capture::new(&self.state);
        for info in read(&mut capture) {
            self.record(|device| Record::Created(ObjectId { device, kind, handle }, info));
        }
        capture.pending.add_to(&self.state, &[handle]);
    }

    /// Before the driver can give the handle to another thread.
    pub fn destroying(&self, kind: ObjectKind, handle: Handle) {
        self.state.remove(kind, handle);
        self.record(|device| Record::Destroyed(ObjectId { device, kind, handle }));
    }

    pub fn record(&self, record: impl FnOnce(DeviceId) -> Record) {
        self.recorder.record(&record(self.id));
    }
}
