//! What a game does in each row. Each gives its row's figure.

use std::thread;

use ash::vk;
use spvguard_tests::gpu::{Gpu, Stage};
use spvguard_tests::run::peak_mib;
use spvguard_tests::samples;

use crate::{Corpus, PAUSE, milliseconds};

pub fn modules(gpu: &Gpu, corpus: &Corpus) -> f64 {
    milliseconds(|| {
        for words in corpus {
            gpu.destroy_module(gpu.raw_module(words.as_ptr().cast(), 4 * words.len()).unwrap());
        }
    })
}

pub fn worst_call(gpu: &Gpu, corpus: &Corpus) -> f64 {
    corpus.chunks(1).map(|one| modules(gpu, one)).fold(0.0, f64::max)
}

pub fn modules_on_threads(gpu: &Gpu, corpus: &Corpus) -> f64 {
    thread::scope(|scope| {
        let threads: Vec<_> =
            corpus.chunks(corpus.len().div_ceil(8)).map(|part| scope.spawn(|| modules(gpu, part))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

pub fn pipelines(gpu: &Gpu, _: &Corpus) -> f64 {
    let module = gpu.module(&samples::tiles()).unwrap();
    milliseconds(|| {
        (1..=500).for_each(|rows| _ = gpu.compute(&Stage::compute(module).values(&[rows, 3])).unwrap())
    })
}

pub fn scissor(gpu: &Gpu, _: &Corpus) -> f64 {
    const CALLS: u32 = 200_000;
    // SAFETY: the objects are this device's, and the buffer is recording.
    unsafe {
        let pool = gpu.device.create_command_pool(&Default::default(), None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let buffer = gpu.device.allocate_command_buffers(&info).unwrap()[0];
        gpu.device.begin_command_buffer(buffer, &Default::default()).unwrap();
        let record =
            || (0..CALLS).for_each(|_| gpu.device.cmd_set_scissor(buffer, 0, &[vk::Rect2D::default()]));
        milliseconds(record) * 1e6 / f64::from(CALLS)
    }
}

pub fn memory(gpu: &Gpu, corpus: &Corpus) -> f64 {
    for copy in 0..10 {
        for words in corpus {
            // Another version of the generator makes another module.
            let words = [&words[..2], &[words[2] ^ copy << 12], &words[3..]].concat();
            modules(gpu, &[words]);
        }
    }
    // Checking threads get to work, too.
    thread::sleep(5 * PAUSE);
    peak_mib(std::process::id().cast_signed()).unwrap()
}
