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
    archive.module(1, &valid(1));
    archive.module(2, &samples::tiles());
    // More verdicts than a check keeps at one time.
    for (hash, module) in (1..).zip([1; 18_000].into_iter().chain([2])) {
        let stage = Fossilize::stage(COMPUTE, module, &[256, 32, hash as u32]);
        archive.add("computePipelines", hash, json!({ "stage": stage }));
    }
    let findings = Game::user()
        .write("a.foz", archive.0)
        .spvguard("check a.foz --format json")
        .expect(1, &["18,001 stages"])
        .findings();
    assert_eq!((findings.len(), &findings[0]["pipeline_name"]), (1, &json!(Fossilize::hash(18_001))));
}

fn record(tag: u8, hash: u64, payload: &[u8]) -> Vec<u8> {
    let numbers = [payload.len() as u32, 1, 0, payload.len() as u32].map(u32::to_le_bytes);
    [format!("{tag:024x}{hash:016x}").as_bytes(), numbers.as_flattened(), payload].concat()
}

fn recorded_with(application: Value, features: Value) -> Fossilize {
    let mut archive = Fossilize::default();
    let payload = json!({ "version": 6, "applicationInfo": application, "physicalDeviceFeatures": features });
    archive.0.extend(record(0, 0, payload.to_string().as_bytes()));
    archive
}

#[test]
fn no_damaged_tag_or_length_in_the_middle_passes() {
    let (user, mut archive) = (Game::user(), Fossilize::default());
    let sampler = archive.module(1, &valid(1)).0.len();
    archive.0.extend(record(1, 7, br#"{"version":6,"samplers":{"0000000000000007":{}}}"#));
    let module = archive.0.len();
    let whole = archive.module(2, &valid(2)).module(3, &valid(3)).0.clone();
    user.write("a", &whole).spvguard("check a").expect(0, &["3 modules"]);
    for start in [sampler, module] {
        let tags = [(23, b'2'), (23, b'5'), (23, b'7'), (23, b'c'), (20, b'1'), (3, b'f')];
        for (at, byte) in tags.into_iter().chain([(40, 0), (42, 1), (43, 1)]) {
            let mut damaged = whole.clone();
            damaged[start + at] = byte;
            user.write("a", damaged).spvguard("check a").expect(2, &["damaged"]);
        }
    }
}

#[test]
fn a_missing_layout_or_library_leaves_its_pipeline_unchecked() {
    let stage = Fossilize::stage(COMPUTE, 1, &[]);
    let libraries = json!({ "sType": 1000290000, "libraries": [Fossilize::hash(9)] });
    for (kind, pipeline) in [
        ("computePipelines", json!({ "stage": stage, "layout": Fossilize::hash(9) })),
        ("graphicsPipelines", json!({ "pNext": [libraries] })),
    ] {
        let (user, mut archive) = (Game::user(), Fossilize::default());
        user.write("a", &archive.module(1, &valid(1)).add(kind, 2, pipeline).0)
            .spvguard("check a")
            .expect(2, &["for want of"]);
        user.spvguard("check a --allow-unchecked").expect(0, &[]);
    }
}

#[test]
fn steams_archives_of_marks_are_passed_over_and_hide_nothing() {
    let user = Game::user();
    for (name, payload) in [
        ("replay_cache.1", &[][..]),
        ("a_whitelist", &[]),
        ("last_use", b"{\0\0\0\0\0\0\0"),
        ("identifiers", &[9; 32]),
    ] {
        let marks = [2, 3, 4, 6, 7].map(|tag| record(tag, 1, payload));
        user.write(&format!("shadercache/7/{name}.foz"), [Fossilize::default().0, marks.concat()].concat());
    }
    let of_a_driver = [&[b'c'; 40], &record(0, 0, &[1; 99])[40..]].concat();
    user.write("shadercache/7/mesa/foz_cache.foz", [Fossilize::default().0, of_a_driver].concat())
        .write("shadercache/7/empty.foz", "");
    user.spvguard("check shadercache").expect(2, &["no shader"]);
    for (code, exit) in [(valid(1), 0), (invalid(1), 1)] {
        let mut archive = Fossilize::default();
        archive.module(1, &code).add(
            "computePipelines",
            1,
            json!({ "stage": Fossilize::stage(COMPUTE, 1, &[]) }),
        );
        user.write("shadercache/7/steam_pipeline_cache.foz", archive.0)
            .spvguard("check shadercache")
            .expect(exit, &["1 module, 1 stage"]);
        user.spvguard("check shadercache/7/last_use.foz shadercache/7/steam_pipeline_cache.foz")
            .expect(exit, &["only marks"]);
    }
}

#[test]
fn each_archive_is_checked_with_its_own_version_and_features() {
    let user = Game::user();
    let mut old = recorded_with(json!({ "apiVersion": 1 << 22 | 1 << 12 | 77 }), json!({}));
    user.write("old.foz", &old.module(1, &valid(1)).0)
        .spvguard("check old.foz")
        .expect(1, &["Vulkan 1.1", "is SPIR-V 1.5"]);
    user.spvguard("check old.foz --target-env vulkan1.2").expect(0, &[]);
    user.spvguard("check old.foz --device amd-rx-5700").expect(0, &[]);

    for (has_tasks, ids) in [(1, &["08737"][..]), (0, &["08737", "02092"])] {
        let mesh = |kind: u32, tasks| json!({ "sType": kind, "taskShader": tasks, "meshShader": 1 });
        let features =
            json!({ "robustBufferAccess": 0, "pNext": [mesh(1000328000, has_tasks), mesh(1000202000, 0)] });
        let mut new = recorded_with(json!({ "apiVersion": 1 << 22 | 3 << 12 }), features);
        new.module(2, &shader("TaskEXT", "")).add(
            "graphicsPipelines",
            3,
            json!({ "stages": [Fossilize::stage(0x40, 2, &[])] }),
        );
        let mut found = user.write("new.foz", new.0).spvguard("check old.foz new.foz --format json").ids();
        found.sort_by(|a, b| b.cmp(a));
        assert_eq!(found, ids);
    }
}
