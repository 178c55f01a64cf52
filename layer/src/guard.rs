//! What happens around a call that hands shaders to the driver.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use ash::vk;
use spvguard_check::Severity;
use spvguard_record::journal::{Call, CallId, Command, DeviceId, Handle, Item, Object, ObjectKind, Record};
use spvguard_record::recorder::Recorder;
use spvguard_record::settings::{Mode, Settings};
use spvguard_record::{Printable, log, log_once, os};

use crate::capture::{self, Capture, Knowledge, Notes};
use crate::device::Device;
use crate::instance::Instance;

pub const REFUSED: vk::Result = vk::Result::ERROR_VALIDATION_FAILED_EXT;

/// No panic may reach the program. After one, the call goes on without us.
pub fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

/// The library has its own copy of the standard library, so a game in Rust keeps its own hook.
pub fn report_panics() {
    log::install();
    panic::set_hook(Box::new(|panic| {
        log_once!(warn, "internal error; some shaders may go unchecked: {}", Printable(panic))
    }));
}

pub struct Guard {
    recorder: &'static Recorder,
    id: DeviceId,
    mode: Mode,
    instance: Arc<Instance>,
    knowledge: Knowledge,
}

pub struct Refused;

/// A call that is in the journal.
pub struct Admitted {
    pub call: CallId,
    notes: Notes,
}

impl Guard {
    pub fn new(device: &spvguard_check::Device, instance: Arc<Instance>) -> Self {
        let settings = Settings::read(instance.layer_settings.clone());
        let can_name = instance.has_debug_utils() || device.has_extension("VK_EXT_debug_marker");
        let (recorder, id) = Recorder::with_device(device, &settings, can_name);
        if ["VK_AMDX_shader_enqueue", "VK_ARM_data_graph"].iter().any(|name| device.has_extension(name)) {
            log_once!(
                info,
                "execution graph and data graph pipelines are not checked; their shader modules are"
            );
        }
        let knowledge =
            Knowledge { libraries: Default::default(), topology_keeps_class: device.topology_keeps_class() };
        Self { recorder, id, mode: settings.mode, instance, knowledge }
    }

    fn judge(&self, call: CallId) -> Result<(), Refused> {
        let notices = self.recorder.verdict(call);
        notices.iter().for_each(|notice| self.instance.tell_messengers(notice));
        if self.mode == Mode::Refuse && notices.iter().any(|notice| notice.severity == Severity::Error) {
            self.recorder.record(&Record::Withheld(call));
            return Err(Refused);
        }
        Ok(())
    }
}

impl Device {
    /// Puts the call into the journal and, where the mode says so, waits for its verdict.
    /// `None` is a call that goes through unrecorded.
    pub fn admit<'a>(
        &'a self,
        command: Command,
        read: impl FnOnce(&mut Capture<'a>) -> Vec<Item>,
    ) -> Result<Option<Admitted>, Refused> {
        let Some(guard) = &self.guard else { return Ok(None) };
        let admit = || {
            let mut capture = Capture::new(&guard.knowledge);
            let call = Call { device: guard.id, thread: os::thread_id(), command, items: read(&mut capture) };
            let call = guard.recorder.begin(&capture.code, call);
            call.filter(|_| guard.mode != Mode::Background)
                .map(|call| guard.judge(call))
                .transpose()
                .map(|_| call.map(|call| Admitted { call, notes: capture.notes }))
        };
        contained(admit).unwrap_or(Ok(None))
    }

    pub fn returned(&self, admitted: Option<Admitted>, result: vk::Result, handles: Vec<Handle>) {
        let Some((guard, Admitted { call, notes })) = self.guard.as_ref().zip(admitted) else { return };
        contained(|| {
            for (index, needs) in notes.libraries {
                handles
                    .get(index)
                    .filter(|it| **it != 0)
                    .inspect(|it| guard.knowledge.libraries.add(**it, needs));
            }
            if result.as_raw() < 0 {
                guard
                    .recorder
                    .record(&Record::Excused { call, items: capture::excused(&notes.on_failure, &handles) });
            }
            guard.recorder.record(&Record::Returned { call, result: result.as_raw(), handles });
        });
    }

    /// Before the driver can give the handle to another thread.
    pub fn destroying(&self, kind: ObjectKind, handle: Handle) {
        if let Some(guard) = self.guard.as_ref().filter(|_| kind == ObjectKind::Pipeline) {
            guard.knowledge.libraries.remove(handle);
        }
        self.record(|device| Record::Destroyed(Object { device, kind, handle }));
    }

    pub fn record(&self, record: impl FnOnce(DeviceId) -> Record) {
        if let Some(guard) = &self.guard {
            contained(|| guard.recorder.record(&record(guard.id)));
        }
    }
}
