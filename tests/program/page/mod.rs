//! The page, in Chromium. With `SPVGUARD_TEST_PICTURES` set to a folder, screenshots go there.

mod links;
mod reading;
mod sections;

use spvguard_tests::browser::Browser;
use spvguard_tests::devices::generous;
use spvguard_tests::gpu::{Setup, Stage};

use crate::prelude::*;

fn open(user: &Game, run: &str) -> Option<Browser> {
    user.spvguard(&format!("report {run} --html page.html")).expect(0, &[]);
    Browser::open(&user.path("page.html"))
}

fn keep_picture(page: &mut Browser, name: &str) {
    if let Some(folder) = std::env::var_os("SPVGUARD_TEST_PICTURES") {
        fs::write(std::path::Path::new(&folder).join(format!("{name}.png")), page.screenshot()).unwrap();
    }
}

fn assert_quiet(page: &Browser) {
    assert!(page.exceptions.is_empty(), "{:?}", page.exceptions);
    assert!(matches!(&page.requests[..], [only] if only.contains("page.html")), "{:?}", page.requests);
}

fn show_listing(page: &mut Browser, button: &str) {
    page.click(button);
    page.wait_until("$('#viewer').open");
}

/// Each is a WCAG contrast ratio between an element's text and the nearest background.
const CONTRASTS: &str = "{
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(it => it / 255)
        .map(it => it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4)
        .reduce((sum, it, at) => sum + it * [0.2126, 0.7152, 0.0722][at], 0.05);
    const behind = it => (colour => colour === 'rgba(0, 0, 0, 0)' ? behind(it.parentElement) : colour)(getComputedStyle(it).backgroundColor);
    $$('h1, h1 *, p, p *, pre, pre *, dt, dd, .link').map(it => light(getComputedStyle(it).color) / light(behind(it))).map(it => Math.max(it, 1 / it))
}";

#[test]
fn the_page_leads_from_a_death_to_its_shader_and_filters_the_rest() {
    let game = Game::new().on_fake(&generous()).set("SPVGUARD_TARGETS", "android-2022,amd-rx-9070-xt");
    let fatal = samples::member_by_offset(16);
    let playing = game.start(|| {
        let gpu = Setup::new("VK_EXT_debug_utils").create();
        (1..=5).for_each(|number| _ = gpu.module(&invalid(number)));
        gpu.module(&shader("Fragment", "cap Int64")).unwrap();
        let tiles = gpu.module(&samples::tiles()).unwrap();
        gpu.name(tiles, "light culling");
        [16, 96, 128]
            .into_iter()
            .for_each(|rows| _ = gpu.compute(&Stage::compute(tiles).values(&[rows, 32])));
        _ = gpu.compute(&Stage::compute(gpu.module(&fatal).unwrap()).entry(c"crash"));
    });
    let findings = playing.wait().findings();
    let Some(mut page) = open(&game, "") else { return };
    assert!(
        page.text("#fate").contains(" died") && page.text("#fate").ends_with(": 8 offenders"),
        "{}",
        page.text("#fate")
    );
    assert!(page.text("#alarms").starts_with(&format!(
        "It ended inside vkCreateComputePipelines, with compute shader {}",
        hash(&fatal)
    )));
    assert!(page.text("#facts").contains("Generous GPU, Vulkan 1.2"));
    assert!(page.text("article").contains("5 findings in 5 shaders"));
    let chart = page.text("#limits");
    assert!(
        ["over: 33,792 of 32,768", "over: 33,792 of 16,384", "33,792 of 65,536"]
            .iter()
            .all(|it| chart.contains(it)),
        "{chart}"
    );

    let mut backgrounds = Vec::new();
    for scheme in ["dark", "light"] {
        page.prefer(scheme);
        keep_picture(&mut page, scheme);
        page.eval("$('#limits').scrollIntoView()");
        keep_picture(&mut page, &format!("{scheme}-chart"));
        show_listing(&mut page, "#alarms button");
        keep_picture(&mut page, &format!("{scheme}-listing"));
        assert_eq!(
            page.eval("$$('#listing mark').filter(it => it.textContent.includes('= OpAccessChain')).length"),
            1
        );
        assert!(page.eval(CONTRASTS).as_array().unwrap().iter().all(|it| it.as_f64().unwrap() >= 4.5));
        page.press("Escape");
        page.wait_until("!location.hash.includes('finding')");
        let hint =
            "getComputedStyle($('#words'), '::placeholder').color === getComputedStyle($('#count')).color";
        assert_eq!(page.eval(hint), true);
        backgrounds.push(page.eval("scrollTo(0, 0); getComputedStyle(document.body).backgroundColor"));
    }
    assert_ne!(backgrounds[0], backgrounds[1]);

    for (field, value) in [("severity", "warning"), ("stage", "fragment"), ("target", "android-2022")] {
        page.fill(field, value);
        let count = findings.iter().filter(|it| it[field] == value).count();
        assert!(
            (1..findings.len()).contains(&count)
                && page.text("#count").contains(&format!(", {count} finding"))
        );
        page.fill(field, "");
    }
    page.fill("words", &hash(&invalid(3)).to_uppercase());
    assert_eq!(page.text("#count"), "2 groups, 2 findings", "its error, and its SPIR-V version on Android");
    assert_quiet(&page);
}

#[test]
fn markup_and_escapes_in_a_shader_stay_text() {
    const MARKUP: &str = "</script></pre></noscript><img src=x onerror=document.title=1><!--{{}}";
    let user = Game::user();
    let text = format!("{MARKUP}\x1b[2J\u{202e}");
    let code = compute(&format!(
        "%file = OpString \"{text}\"; OpSource GLSL 450 %file \"{text}\"; OpName %main \"{text}\"
         %v = var Function uint; OpName %v \"{text}\"; OpLine %file 1 0; OpStore %v %true"
    ));
    user.write("in/<b onclick=x>\x1b[1m.spv", code)
        .write("in/<i>.spv", "")
        .spvguard("check in --out run")
        .expect(2, &[]);
    let Some(mut page) = open(&user, "run") else { return };
    show_listing(&mut page, "article button");
    keep_picture(&mut page, "markup");
    assert_eq!(page.eval("[$$('img, b, i').length, $$('script').length]"), json!([0, 2]));
    for (part, words) in
        [("article", MARKUP), ("article", "<b onclick=x>"), ("#listing", MARKUP), ("#alarms", "<i>")]
    {
        let shown = page.text(part);
        assert!(shown.contains(words) && !shown.contains(['\x1b', '\u{202e}']), "{shown}");
    }
    assert_quiet(&page);
}

#[test]
fn of_ten_thousand_findings_only_what_is_looked_at_is_built() {
    let user = Game::user();
    user.write("a.spv", invalid(1)).spvguard("check a.spv --out run").expect(1, &[]);
    let one: Value = serde_json::from_slice(&fs::read(user.path("run/findings.jsonl")).unwrap()).unwrap();
    let line = |number: u32| {
        let mut finding = one.clone();
        // Half are one bug, and each of the others is a bug of its own.
        finding["id"] = json!(format!("VUID-{}", number.saturating_sub(4999)));
        finding["shader"] = json!(format!("{number:016x}"));
        format!("{finding}\n")
    };
    // Only the summary of a run that has not ended may lag behind its findings.
    let summary = fs::read_to_string(user.path("run/summary.json")).unwrap();
    user.write("run/summary.json", summary.replace("\"clean\"", "null"));
    user.write("run/findings.jsonl", (0..10_000).map(line).collect::<String>());
    let Some(mut page) = open(&user, "run") else { return };
    assert_eq!(page.text("#count"), "5,001 groups, 10,000 findings");
    page.eval("$('.others').open = true");
    page.wait_until("$$('.member').length === 100");
    assert!(page.eval("$$('*').length").as_u64().unwrap() < 1500);
    page.eval("$('#groups > p button').click()");
    assert_eq!(page.eval("$$('article').length"), 75);
    page.fill("words", &format!("{:016x}", 9999));
    assert_eq!(page.text("#count"), "1 group, 1 finding");
    assert_quiet(&page);
}
