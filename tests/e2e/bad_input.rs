//! Whatever a program passes gives a finding, and no crash of ours.

use crate::prelude::*;

#[test]
fn code_that_is_no_module() {
    let code = valid(1);
    let with_word =
        |index: usize, word: u32| [&code[..4 * index], &word.to_ne_bytes(), &code[4 * index + 4..]].concat();
    let cases = [
        (Vec::new(), "01085"),
        ([&code[..], &[0]].concat(), "08735"),
        (code[..3].to_vec(), "08735"),
        (with_word(0, 0x1234_5678), "07912"),
        (code.chunks(4).flat_map(|word| word.iter().rev()).copied().collect(), "07912"),
        (code[..12].to_vec(), "08737"),
        (code[..32].to_vec(), "08737"),
        (code[..code.len() - 4].to_vec(), "08737"),
        (with_word(3, u32::MAX), "08737"),
        (with_word(5, 17), "08737"),
    ];
    for game in Game::both_ways() {
        let run = game.mode("refuse").play(|| {
            let gpu = Gpu::plain();
            cases.iter().for_each(|(code, _)| assert_eq!(gpu.module(code), Err(REFUSED)));
        });
        for (code, id) in &cases {
            assert_eq!(run.ids(code), [*id], "{}", run.stderr());
            assert_eq!(&fs::read(run.dump(code, "spv").unwrap()).unwrap(), code);
        }
    }
}

#[test]
fn pointers_and_sizes_that_cannot_be_right() {
    let run = fake().play(|| {
        let gpu = Gpu::for_inline_code();
        let shifted = spvguard_tests::gpu::aligned(&[&[0], &valid(1)[..]].concat());
        gpu.raw_module(std::ptr::null(), 64).unwrap();
        gpu.raw_module(shifted.as_ptr().wrapping_byte_add(1).cast(), valid(1).len()).unwrap();
        gpu.raw_module(shifted.as_ptr().cast(), usize::MAX - 3).unwrap();
        gpu.compute(&Stage::compute(vk::ShaderModule::null())).unwrap();
        let mut nameless = Stage::inline(Kind::COMPUTE, &valid(2));
        nameless.info.p_name = std::ptr::null();
        gpu.compute(&nameless).unwrap();
    });
    for words in
        ["pCode is null", "not aligned", "unchecked[SPVGUARD-too-large]", "null module", "pName is null"]
    {
        assert!(run.text("summary.txt").contains(words), "{words}\n{}", run.stderr());
    }
}

#[test]
fn specialization_entries_outside_their_data() {
    let run = Game::new().mode("refuse").play(|| {
        let gpu = Gpu::plain();
        let module = gpu.module(&samples::tiles()).unwrap();
        for entry in [(0, u32::MAX, 4), (0, 2, 4), (9, 0, usize::MAX)] {
            assert_eq!(gpu.compute(&Stage::compute(module).map(&[entry], &[1])), Err(REFUSED));
        }
        // Neither an odd offset nor an unknown id is a fault.
        gpu.compute(&Stage::compute(module).map(&[(0, 1, 4), (9, 0, 8)], &[0x100, 0])).unwrap();
    });
    let errors = run.findings().into_iter().filter(|it| it["severity"] == "error");
    let ids: Vec<_> = errors.map(|it| spvguard_tests::run::short_id(it["id"].as_str().unwrap())).collect();
    assert_eq!(ids, ["00773", "00774", "00774"]);
}
