//! `check` on Fossilize archives.

use spvguard_tests::containers::Fossilize;

use crate::prelude::*;

const COMPUTE: u32 = 0x20;

#[test]
fn real_archives_pass_or_fail_by_the_gpu() {
    let (Some(archives), Some(profiles)) = (machine::material("archives"), machine::material("profiles"))
    else {
        return;
    };
    let check = |archive: &str, profile: &str| {
        Said::by(
            Game::user()
                .spvguard_command("check --device")
                .arg(profiles.join(profile))
                .arg(archives.join(archive)),
        )
    };
    check("over-when-specialized.foz", "amd-rx-5700-windows.json")
        .expect(1, &["33,792 bytes", "pipeline \"324f8f5bc7ee34a4\"", "key 1c39abeba330ca24"]);
    check("over-when-specialized.foz", "amd-rx-9070-xt-radv.json").expect(0, &["0 errors, 0 warnings"]);
    check("zink-glmark2.foz", "lavapipe.json")
        .expect(0, &["67 modules, 92 stages, 0 offenders, 0 unchecked: 0 errors, 0 warnings"]);
}

#[test]
fn layouts_and_modules_may_come_later_or_from_another_archive() {
    let code = compute(
        "%s = struct uint, Block, 0: Offset 0; %v = var Uniform s, DescriptorSet 0, Binding 1; %x = OpLoad %s %v",
    );
    for (binding, ids) in [(1, &[][..]), (2, &["07988"])] {
        let (mut first, mut second) = (Fossilize::default(), Fossilize::default());
        first.add(
            "computePipelines",
            1,
            json!({ "layout": Fossilize::hash(2), "stage": Fossilize::stage(COMPUTE, 4, &[]) }),
        );
        first.add("pipelineLayouts", 2, json!({ "setLayouts": [Fossilize::hash(3)] }));
        let entry =
            json!({ "binding": binding, "descriptorType": 6, "descriptorCount": 1, "stageFlags": COMPUTE });
        second.add("setLayouts", 3, json!({ "bindings": [entry] })).module(4, &code).module(4, &code);
        let said = Game::user()
            .write("in/1.foz", first.0)
            .write("in/2.foz", second.0)
            .spvguard("check in --format json");
        assert_eq!(said.expect(ids.len() as i32, &["1 module, 1 stage"]).ids(), ids);
    }
}

#[test]
fn libraries_are_linked_in_any_order_and_state_counts() {
    let part = |subset: u32, stage: Value| json!({ "flags": 0x800, "stages": [stage], "pNext": [{ "sType": 1000320002, "flags": subset }] });
    let libraries = json!({ "sType": 1000290000, "libraries": [Fossilize::hash(1), Fossilize::hash(2)] });
    for (discards, ids) in [(0, &["08743"][..]), (1, &[])] {
        let mut archive = Fossilize::default();
        let mut before = part(2, Fossilize::stage(1, 10, &[]));
        before["rasterizationState"] = json!({ "rasterizerDiscardEnable": discards });
        archive.add("graphicsPipelines", 3, json!({ "pNext": [libraries] })).add(
            "graphicsPipelines",
            1,
            before,
        );
        archive.add("graphicsPipelines", 2, part(4, Fossilize::stage(0x10, 11, &[])));
        archive
            .module(10, &shader("Vertex", ""))
            .module(11, &shader("Fragment", "%input = var Input float, Location 0"));
        assert_eq!(Game::user().write("a.foz", archive.0).spvguard("check a.foz --format json").ids(), ids);
    }
}

#[test]
fn a_cut_archive_is_checked_as_far_as_it_goes_and_a_damaged_one_does_not_pass() {
    let (user, mut archive) = (Game::user(), Fossilize::default());
    let end = archive.module(1, &too_large()).0.len();
    let whole = archive.module(2, &invalid(1)).0.clone();
    for cut in [end + 20, whole.len() - 1] {
        assert_eq!(
            user.write("a", &whole[..cut]).spvguard("check a --format json").expect(1, &["is cut off"]).ids(),
            ["06530"]
        );
    }
    for (at, words) in [
        (15, "version 255"),
        (end, "is damaged"),
        (end + 48, "checksum"),
        (end + 55, "more than 96 MiB"),
        (end + 56, "record 0000000000000002"),
    ] {
        user.write("a", [&whole[..at], &[255], &whole[at + 1..]].concat())
            .spvguard("check a")
            .expect(2, &[words]);
    }
}

#[test]
fn a_finding_among_many_pipelines_keeps_its_name() {
    let mut archive = Fossilize::default();
    archive.module(1, &samples::tiles());
    // More verdicts than a check keeps at one time.
    for (hash, rows) in (1..).zip([8; 18_000].into_iter().chain([256])) {
        archive.add(
            "computePipelines",
            hash,
            json!({ "stage": Fossilize::stage(COMPUTE, 1, &[rows, 32, hash as u32]) }),
        );
    }
    let findings = Game::user()
        .write("a.foz", archive.0)
        .spvguard("check a.foz --format json")
        .expect(1, &["18,001 stages"])
        .findings();
    assert_eq!((findings.len(), &findings[0]["pipeline_name"]), (1, &json!(Fossilize::hash(18_001))));
}
