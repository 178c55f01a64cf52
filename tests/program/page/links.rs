//! Links to findings, and the commands that a card gives.

use super::reading::mixed;
use super::*;

const IS_IN_SIGHT: &str =
    "(box => box.top >= 0 && box.top < innerHeight)($('#linked').getBoundingClientRect())";

#[test]
fn a_link_leads_to_its_card_with_or_without_the_disassembly() {
    let Some((user, mut page)) = mixed() else { return };
    let last = page.eval("findings.at(-1)");
    let (key, subject) = (last["key"].as_str().unwrap(), last["subject"].as_str().unwrap());
    page.eval(&format!("location.hash = 'finding={key}'; history.replaceState(null, '')"));
    page.reload();
    page.wait_until("$('#viewer').open");
    page.press("Escape");
    page.wait_until(&format!("$('#linked') && {IS_IN_SIGHT}"));

    let mut page = open(&user, "run --no-shaders").unwrap();
    assert_eq!(page.eval("$$('article').every(it => it.querySelector('.copy-link'))"), true);
    page.eval("navigator.clipboard.writeText = async text => window.copied = text");
    page.click("article:last-of-type .copy-link button");
    page.wait_until("window.copied?.includes('page.html#card=')");
    page.eval(&format!("location.hash = 'card={key}'"));
    page.reload();
    page.wait_until(&format!("$('#linked') && {IS_IN_SIGHT}"));
    assert!(page.text("#linked").contains(subject));
}

#[test]
fn a_diff_puts_new_shaders_of_a_known_kind_first_and_leads_to_them() {
    let user = Game::user();
    (0..3).for_each(|number| _ = user.write(&format!("in/{number}.spv"), invalid(number)));
    user.write("in/wide.spv", compute("mode LocalSize 64 64 1")).spvguard("check in --out old");
    let wider = compute("mode LocalSize 128 64 1");
    user.write("in/wider.spv", &wider).spvguard("check in --out new");
    user.spvguard("diff old new --html page.html");
    let Some(mut page) = Browser::open(&user.path("page.html")) else { return };
    assert!(page.text("#diff .member").contains("invocations"), "{}", page.text("#diff"));
    page.click("#diff .member button");
    page.wait_until(&format!("$('#linked')?.querySelector('pre').textContent.includes('{}')", hash(&wider)));
}

#[test]
fn a_path_is_quoted_for_the_shell_that_it_belongs_to() {
    let Some((user, mut page)) = mixed() else { return };
    user.spvguard("report run --zip bug.zip").expect(0, &[]);
    fs::rename(user.path("bug.zip"), user.path("my bug.zip")).unwrap();
    page.click(".reproduce summary");
    page.wait_until("$$('.command').length === 3");
    page.eval("$('.reproduce input').id = 'path'");
    for (typed, word) in [
        (r"C:\Temp\bug.zip", r"C:\Temp\bug.zip"),
        (r#""C:\Ann Lee\bug.zip""#, r#""C:\Ann Lee\bug.zip""#),
        ("~/bug.zip", "~/bug.zip"),
    ] {
        page.fill("path", typed);
        assert_eq!(page.text(".command code"), format!("spvguard check {word}"));
    }
    page.fill("path", "~/my bug.zip");
    let mut shell = user.clone().set("PATH", machine::built()).command("/bin/sh");
    Said::by(shell.env("HOME", user.path("")).args(["-c", &page.text(".command code")]))
        .expect(1, &["OpStore"]);
}

#[test]
fn the_commands_of_a_crash_on_another_gpu_bring_it_back() {
    let user = Game::user();
    if !user.spvguard("gpus").stdout.contains("amd:navi10") {
        return machine::skip("there is no RADV that runs without a GPU");
    }
    user.write("a.spv", samples::fatal_to_amd())
        .spvguard("replay a.spv --on amd:navi10 --out run")
        .expect(1, &["crashed"]);
    user.spvguard("report run --zip bug.zip").expect(0, &[]);
    let Some(mut page) = open(&user, "bug.zip") else { return };
    page.fill("words", "SPVGUARD-driver-crashed");
    page.click(".reproduce summary");
    page.wait_until("$$('.command').length === 3");
    let user = user.set("PATH", machine::built());
    for (command, (code, word)) in
        page.texts(".command code").iter().zip([(1, "OpStore"), (1, "crashed"), (0, "small.spv")])
    {
        Said::by(user.command("/bin/sh").args(["-c", command])).expect(code, &[word]);
    }
}
