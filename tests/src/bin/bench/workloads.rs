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

fn nanoseconds_each(mut call: impl FnMut(usize)) -> f64 {
    const CALLS: usize = 200_000;
    milliseconds(|| (0..CALLS).for_each(&mut call)) * 1e6 / CALLS as f64
}

pub fn scissor(gpu: &Gpu, _: &Corpus) -> f64 {
    let buffer = gpu.command_buffer();
    // SAFETY: the buffer is this device's, and is recording.
    nanoseconds_each(|_| unsafe { gpu.device.cmd_set_scissor(buffer, 0, &[vk::Rect2D::default()]) })
}

/// Of 200 pipelines in turn, in two command buffers in turn.
pub fn bind(gpu: &Gpu, _: &Corpus) -> f64 {
    let pipelines = Vec::from_iter((0..200).map(|number| gpu.compile(&samples::valid(number)).unwrap()));
    let buffers = [(); 2].map(|()| gpu.command_buffer());
    // The checker would take a core meanwhile.
    thread::sleep(PAUSE);
    // SAFETY: the objects are this device's, and the buffers are recording.
    nanoseconds_each(|at| unsafe {
        gpu.device.cmd_bind_pipeline(
            buffers[at % 2],
            vk::PipelineBindPoint::COMPUTE,
            pipelines[at / 2 % pipelines.len()],
        )
    })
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
