//! Pins what people read. `INSTA_UPDATE=always` rewrites the snapshots.

use insta::assert_snapshot;
use regex::Regex;

use crate::prelude::*;

/// Without what differs from run to run.
fn steady(run: &Run, text: String) -> String {
    let text = text.replace(run.folder().to_str().unwrap(), "RUN");
    let text = text.replace(run.summary()["program"]["name"].as_str().unwrap(), "game");
    Regex::new(r"pid \d+").unwrap().replace(&text, "pid N").into()
}

#[test]
fn the_log_the_reasons_and_the_summary_read_as_they_did() {
    let with_source = compute(
        "%file = OpString \"blur.comp\"; OpSource GLSL 450 %file \"seen = true\"; OpName %main \"main\"
         %seen = var Function uint; OpName %seen \"seen\"; OpLine %file 1 6; OpStore %seen %true",
    );
    let three = compute(samples::THREE_FAULTS);
    // Each call waits for its verdict, which fixes the log's order.
    let run =
        fake().mode("wait").set("SPVGUARD_VALIDATOR", "builtin").set("SPVGUARD_TARGETS", "amd-rx-5700").play(
            || {
                let gpu = Setup::new("VK_EXT_debug_utils").create();
                [&with_source, &three, &valid(1), &invalid(1), &invalid(2)]
                    .iter()
                    .for_each(|code| _ = gpu.module(code));
                let tiles = gpu.module(&samples::tiles()).unwrap();
                gpu.name(tiles, "light culling");
                gpu.compute(&Stage::compute(tiles).values(&[128, 32])).unwrap();
            },
        );
    assert_snapshot!("log", steady(&run, run.text("spvguard.log")));
    assert_snapshot!("reasons", run.reasons(&three));
    assert_snapshot!("summary", steady(&run, run.text("summary.txt")));
}
