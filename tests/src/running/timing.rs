//! Records a program's frames without submitting them, for the benchmark.

use std::time::Duration;

use super::commands::Recording;
use super::resources::{Maker, Resources};
use super::{Data, Program, Runner, pipelines};

/// The processor time of this thread, which leaves out its wait for a core.
fn thread_time() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

impl Runner {
    /// Gives the time of each frame of each thread. With `writes_sets`, each call gets a new set.
    pub fn record(&self, program: &Program, data: Data, threads: usize, writes_sets: bool) -> Vec<Duration> {
        let (gpu, mut resources) = (&self.gpu, Resources::new(&self.gpu, data, false));
        let (made, resources) = (pipelines::make(gpu, &mut resources, program, data.size), &resources);
        let record = || {
            let mut maker = Maker::new(gpu);
            let pool = maker.pool(data.calls, Default::default());
            let new_set = || {
                let set = maker.allocate(pool, resources.set_layout);
                maker.fill(set, [resources.source.handle, resources.destination.handle], resources.sampled);
                set
            };
            let frame = |_| {
                let (buffer, started) = (gpu.command_buffer(), thread_time());
                // SAFETY: the command buffer is recording, and no earlier one is ever submitted.
                unsafe {
                    gpu.device.reset_descriptor_pool(pool, Default::default()).unwrap();
                    Recording { gpu, buffer, resources, data }.frame(
                        program,
                        made,
                        Default::default(),
                        || if writes_sets { new_set() } else { resources.set },
                    );
                }
                thread_time() - started
            };
            Vec::from_iter((0..data.frames).map(frame))
        };
        std::thread::scope(|scope| {
            Vec::from_iter((0..threads).map(|_| scope.spawn(record)))
                .into_iter()
                .flat_map(|it| it.join().unwrap())
                .collect()
        })
    }

    /// Keeps that many sets of 8 descriptors alive.
    pub fn fill_sets(&self, count: u32) {
        let (resources, mut maker) =
            (Resources::new(&self.gpu, Data::parse(""), false), Maker::new(&self.gpu));
        let pool = maker.pool(count, Default::default());
        for _ in 0..count {
            maker.fill(
                maker.allocate(pool, resources.set_layout),
                [resources.source.handle, resources.destination.handle],
                resources.sampled,
            );
        }
    }
}
