//! The headline, and the parts beside the findings.

use spvguard_tests::gpu::Gpu;

use super::*;

const HAZARD: &str = "%v = var Function uint; %read = OpLoad %uint %v; %out = var Workgroup arr4_uint
    %place = OpAccessChain %ptr_Workgroup_uint %out %read; OpStore %place %uint_1";

#[test]
fn only_a_run_that_was_checked_and_has_no_finding_is_green() {
    let unread = b"no shader".to_vec();
    for (code, tone, words) in [
        (valid(1), "good", "nothing found in 1 module and 0 stages"),
        (compute(HAZARD), "warning", "no error, 1 warning"),
        (from_the_future(), "warning", "no error, but not all could be checked"),
        (unread, "warning", "nothing was checked"),
    ] {
        let user = Game::user();
        user.write("a.spv", &code).spvguard("check a.spv --out run");
        let Some(mut page) = open(&user, "run") else { return };
        assert_eq!(page.text(&format!("#fate .{tone}")), words);
        assert_eq!(page.eval("$('#filters').checkVisibility()"), words.starts_with("no error"));
        assert_eq!(
            page.text("#facts").contains("Unchecked1 module, in 1 finding"),
            code == from_the_future()
        );
        if code == compute(HAZARD) {
            let steps = page.texts(".chain li");
            assert!(
                steps.len() == 3
                    && steps[0].contains("reaches an address")
                    && steps[2].contains("no value yet"),
                "{steps:?}"
            );
            show_listing(&mut page, ".chain li:last-child button");
            assert!(page.text("mark.current").contains("OpVariable"));
        }
        assert_quiet(&page);
    }
}

#[test]
fn a_lost_device_shows_its_suspects_their_pipelines_and_the_versions() {
    let game = Game::new().on_fake(&generous()).set("SPVGUARD_WATCH", "on");
    game.play(|| {
        let gpu = Setup::new("VK_EXT_debug_utils VK_EXT_device_fault deviceFaultEXT").create();
        let pipeline = gpu.compile(&valid(1)).unwrap();
        gpu.name(pipeline, "<b>bloom");
        gpu.lose_device();
        assert!(gpu.submit(gpu.queue(), gpu.record(gpu.command_buffer(), &[pipeline]), 0).is_err());
    });
    let Some(mut page) = open(&game, "") else { return };
    keep_picture(&mut page, "lost");
    assert!(page.text("#fate").ends_with(" lost its device: 1 suspect"), "{}", page.text("#fate"));
    let alarms = page.text("#alarms");
    let words = [
        "vkQueueSubmit reported a lost device, with 1 suspect",
        "\"<b>bloom\"",
        &hash(&valid(1)),
        "first time",
        "0xbad000",
    ];
    assert!(words.iter().all(|it| alarms.contains(it)) && !alarms.contains('\x1b'), "{alarms}");
    page.click(".pipeline summary");
    page.wait_until("$$('.pipeline li').length === 1");
    assert_eq!(
        page.texts(".pipeline details summary"),
        ["VkComputePipelineCreateInfo", "VkPipelineLayoutCreateInfo"]
    );
    assert_quiet(&page);

    let game = Game::new();
    game.play(|| _ = Gpu::plain().module(&valid(1)));
    let facts = open(&game, "").unwrap().text("#facts");
    assert!(
        ["Driverllvmpipe Mesa ", "Linux", "ValidatorSPIRV-Tools v20"].iter().all(|it| facts.contains(it)),
        "{facts}"
    );
}

#[test]
fn a_replay_and_a_diff_have_their_tables() {
    let user = Game::user().on_fake(&generous());
    user.write("in/good.spv", valid(1))
        .write("in/<i>.spv", compute("OpEntryPoint GLCompute %main \"crash\""));
    user.spvguard("replay in --out replayed").expect(1, &[]);
    user.spvguard("report replayed --zip bug.zip").expect(0, &[]);
    let Some(mut page) = open(&user, "bug.zip") else { return };
    assert_eq!(
        page.texts("#replay tr").into_iter().take(2).collect::<Vec<_>>(),
        ["Callspvguardlocal", "in/<i>.spv \"crash\"validcrashed"]
    );
    page.click("#replay summary");
    page.wait_until("$('#replay').textContent.includes('libspvguard_fake_driver.so+0x')");
    keep_picture(&mut page, "replay");
    assert_eq!(
        page.text("#fate").split(':').next(),
        Some("Replay of 3 calls, 1 crashed on the replaying machine's GPU (local)")
    );
    page.resize(400);
    assert_eq!(page.eval("$$('#replay td').every(it => it.getBoundingClientRect().right <= 400)"), true);
    assert_quiet(&page);

    user.write("bad.spv", invalid(1)).spvguard("check bad.spv --out new").expect(1, &[]);
    user.spvguard("diff bug.zip new --html page.html").expect(1, &[]);
    let mut page = Browser::open(&user.path("page.html")).unwrap();
    assert_eq!(page.texts("#diff .toned"), ["new", "fixed"]);
    assert!(
        page.text("#diff").contains("1 new, 1 fixed, 0 unchanged")
            && page.text("article").contains("OpStore")
    );
    assert_quiet(&page);
}

#[test]
fn a_large_group_says_what_is_left_out() {
    let user = Game::user();
    (0..230).for_each(|number| _ = user.write(&format!("in/{number}.spv"), invalid(number)));
    user.spvguard("check in --out run").expect(1, &[]);
    user.spvguard("report run --zip brief.zip --brief").expect(0, &[]);
    let Some(mut page) = open(&user, "run") else { return };
    assert!(page.text("#count") == "1 group, 230 findings" && !page.text("article").contains("Left out"));
    let mut page = open(&user, "brief.zip").unwrap();
    assert!(
        page.text("#count") == "1 group, 230 findings"
            && page.text("article").contains("Left out of this page: 225 findings")
    );
    page.fill("stage", "compute");
    assert!(page.text("#hints").contains("too low. This brief report lacks 225 findings"));
}

#[test]
fn each_finding_of_the_corpus_is_found_by_its_files_name() {
    let (user, Some(corpus)) = (Game::user(), machine::material("corpus")) else { return };
    let findings =
        Said::by(user.spvguard_command("check --targets android-2022 --format json --out run").arg(corpus))
            .findings();
    let Some(mut page) = open(&user, "run") else { return };
    let pairs = findings.iter().flat_map(|it| {
        it["origins"].as_array().unwrap().iter().map(|origin| json!([origin["file"], it["id"]]))
    });
    let missing = format!(
        "{}.filter(words => chosenGroups({{}}, words.map(it => it.toLowerCase())).length === 0)",
        Value::from_iter(pairs)
    );
    assert_eq!(page.eval(&missing), json!([]));
    assert!(findings.len() > 2000 && fs::metadata(user.path("page.html")).unwrap().len() < 10_000_000);
}

#[test]
fn a_bisects_result_leads_its_page() {
    let user = Game::user();
    user.write("a.spv", valid(1)).spvguard("check a.spv --out run").expect(0, &[]);
    let mut summary: Value =
        serde_json::from_slice(&fs::read(user.path("run/summary.json")).unwrap()).unwrap();
    summary["notes"] = json!(["bisect: shader 00000000000000ab, named \"sky\"", "bisect: precise: why"]);
    user.write("run/summary.json", summary.to_string());
    let Some(mut page) = open(&user, "run") else { return };
    assert!(
        page.text("#fate").ends_with("bisect found shader 00000000000000ab")
            && page.text("#alarms").ends_with("precise: why")
    );
}
