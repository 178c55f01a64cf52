//! The search for hazards against the validator, on one thread.

use std::hint::black_box;

use spirv::Module;
use spvguard_calls::device::ApiVersion;
use spvguard_calls::{Device, Hazards, Route};
use spvguard_check::rules::hazards::Search;
use spvguard_check::validator::{Library, Options};
use spvguard_tests::assembly::compute;

use crate::{Corpus, ROUNDS, median, milliseconds};

pub fn compare(corpus: &Corpus) {
    let device = Device { api_version: ApiVersion::new(1, 3), ..Device::boundless() };
    let (library, options) = (Library::built_in(), Options::for_device(&device));
    let search = Search { level: Hazards::Certain, route: Route::Module, devices: &[&device] };
    let times = |codes: &Corpus| {
        // The rules have read a module before it is searched.
        let modules: Vec<_> = codes.iter().map(|words| Module::read(words)).collect();
        let round = |_| {
            [
                milliseconds(|| modules.iter().for_each(|it| _ = black_box(search.in_module(it)))),
                milliseconds(|| codes.iter().for_each(|it| _ = black_box(library.validate(it, &options)))),
            ]
        };
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        [0, 1].map(|column| median(rounds.iter().map(|round| round[column]).collect()))
    };
    let [ours, theirs] = times(corpus);
    println!(
        "The search for hazards takes {ours:.0} ms and the validator {theirs:.0} ms: {:.2} of it.",
        ours / theirs
    );

    let [small, large] = [1, 10].map(|factor| {
        let (words, device) = (times_the_largest(corpus, factor), &device);
        let module = Module::read(&words);
        let search = Search { devices: &[device], ..search };
        median(Vec::from_iter(
            (0..ROUNDS).map(|_| milliseconds(|| assert_eq!(search.in_module(&module), [[]]))),
        ))
    });
    println!(
        "On a module of the largest size it takes {small:.1} ms, and on ten times that {large:.1} ms: {:.1} times as long.\n",
        large / small
    );
}

/// A made-up module, that many times as large as the corpus's largest.
pub fn times_the_largest(corpus: &Corpus, factor: usize) -> Vec<u32> {
    let largest = corpus.iter().map(Vec::len).max().unwrap_or(0);
    branching(factor * largest / (branching(101).len() - branching(100).len()))
}

/// One function in which each step reads memory, and may change one of 16 variables. All are in a loop.
fn branching(steps: usize) -> Vec<u32> {
    let variables = (0..16).map(|it| format!("%v{it} = var Function uint %uint_0;"));
    let step = |n: usize| {
        format!(
            "%x{n} = OpLoad %uint %word; %y{n} = OpLoad %uint %v{}; %c{n} = OpULessThan %bool %x{n} %y{n}
             OpSelectionMerge %end{n} None; OpBranchConditional %c{n} %then{n} %end{n}; %then{n} = OpLabel
             %z{n} = OpIAdd %uint %x{n} %y{n}; OpStore %v{} %z{n}; OpBranch %end{n}; %end{n} = OpLabel;",
            n % 16,
            (n + 5) % 16
        )
    };
    spirv::words(&compute(&format!(
        "%s = struct uint, Block, 0: Offset 0; %buffer = var StorageBuffer s, DescriptorSet 0, Binding 0; {}
         %word = OpAccessChain %ptr_StorageBuffer_uint %buffer %uint_0; OpStore %v0 %uint_9; OpBranch %head; %head = OpLabel
         OpLoopMerge %out %latch None; OpBranch %body; %body = OpLabel; {} OpBranch %latch; %latch = OpLabel
         OpBranchConditional %c0 %head %out; %out = OpLabel",
        String::from_iter(variables),
        String::from_iter((0..steps.max(1)).map(step))
    )))
}
