//! Real modules of eight producers, with every check or a rewrite in them.

use spvguard_calls::rewrites::Rewrite;
use std::collections::{BTreeMap, BTreeSet};

use spvguard_calls::device::Feature;
use spvguard_tests::running::{changed, sanitized};
use spvguard_tests::shell::Said;

use crate::prelude::*;

/// The names of the files whose module the driver has compiled, and of those that it failed on.
fn replay(user: &Game, folder: &str, gpu: &str) -> [BTreeSet<String>; 2] {
    let rows = user.spvguard(&format!("replay --format json --on {gpu} {folder}")).findings();
    let names = |is_wanted: &dyn Fn(&Value) -> bool| {
        let rows = rows.iter().filter(|it| is_wanted(&it["results"][0]["outcome"]));
        rows.map(|it| it["file"].as_str().unwrap().rsplit('/').next().unwrap().into()).collect()
    };
    [names(&|it| it == "compiled"), names(&|it| it != "compiled" && it != "skipped")]
}

/// Has the modules of the corpus that are valid on its device.
struct Corpus {
    user: Game,
    device: spvguard_calls::Device,
    valid: Vec<Vec<u8>>,
}

impl Corpus {
    fn read() -> Option<Self> {
        let (folder, _) = machine::material("corpus").zip(machine::current_stack())?;
        let (user, mut device) = (Game::user(), machine::offered_by_lavapipe().clone());
        // Robust access would spare some checks.
        device.features.retain(|it| !Feature::ROBUST_ACCESS.contains(it));
        user.write("device.json", device.to_profile());
        let invalid = BTreeSet::from_iter(
            faulty(&user, &folder).iter().map(|it| it["shader"].as_str().unwrap().to_owned()),
        );
        let files =
            machine::files_in(&folder).into_iter().filter(|it| it.extension().is_some_and(|it| it == "spv"));
        let valid = files.map(|it| fs::read(it).unwrap()).filter(|it| !invalid.contains(&hash(it))).collect();
        Some(Self { user, device, valid })
    }
}

fn faulty(user: &Game, folder: &std::path::Path) -> Vec<Value> {
    let findings =
        Said::by(user.spvguard_command("check --format json --device device.json").arg(folder)).findings();
    findings.into_iter().filter(|it| it["severity"] != "warning").collect()
}

fn assert_valid(user: &Game, folder: &str) {
    let complaints = Vec::from_iter(
        faulty(user, folder.as_ref())
            .iter()
            .map(|it| format!("{} {}", it["origins"][0]["file"], it["message"])),
    );
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn each_rewrite_keeps_every_valid_module_valid() {
    let Some(Corpus { user, device, valid }) = Corpus::read() else { return };
    let alone = Rewrite::all()
        .filter(|it| *it != Rewrite::DriverWorkarounds)
        .map(|it| (it.to_string(), "off", [it].into()));
    let repairs = BTreeSet::from_iter(Rewrite::all().filter(|it| it.is_repair()));
    for (name, kinds, rewrites) in
        alone.chain([("repairs".into(), "off", repairs.clone()), ("sanitized".into(), "on", repairs)])
    {
        let results = valid.iter().filter_map(|code| {
            Some((hash(code), changed(&spirv::words(code), &device, kinds, &rewrites).ok()?))
        });
        let (mut rewritten, mut whole) = (0, 0);
        for (hash, code) in results {
            whole += usize::from(code.not_rewritten.is_none());
            rewritten += code
                .is_rewritten
                .then(|| user.write(&format!("rewritten/{hash}.{name}.spv"), spirv::bytes(&code.words)))
                .iter()
                .count();
        }
        println!("{name}: {rewritten} of {} are changed, {} cannot be", valid.len(), valid.len() - whole);
        assert!(rewritten > 0 && whole >= valid.len() * 99 / 100, "{name}");
    }
    assert_valid(&user, "rewritten");
}

#[test]
fn every_valid_module_stays_valid_and_compiles() {
    let Some(Corpus { user, device, valid }) = Corpus::read() else { return };
    let mut left = BTreeMap::<_, usize>::new();
    for code in &valid {
        match sanitized(&spirv::words(code), &device, "all") {
            Ok(mut sanitized) => {
                sanitized.set_address(0x1234_5678_0000);
                sanitized.gaps.first().inspect(|why| *left.entry(why.to_string()).or_default() += 1);
                user.write(&format!("sanitized/{}.spv", hash(code)), spirv::bytes(&sanitized.words));
            }
            Err(why) => *left.entry(why).or_default() += 1,
        }
    }
    assert!(
        valid.len() > 1400 && left.values().sum::<usize>() <= valid.len() / 100,
        "{left:?} of {}",
        valid.len()
    );
    assert_valid(&user, "sanitized");

    for gpu in ["local", "amd:navi10"] {
        if gpu != "local" && !user.spvguard("gpus").stdout.contains(gpu) {
            return machine::skip("there is no RADV that runs without a GPU");
        }
        let [compiled, failed] = replay(&user, "sanitized", gpu);
        println!("{gpu}: {} of {} compiled; not sanitized in whole: {left:?}", compiled.len(), valid.len());
        // A driver may fail on the module as it was.
        let originals = valid.iter().filter(|it| failed.contains(&format!("{}.spv", hash(it))));
        originals.for_each(|code| _ = user.write(&format!("{gpu}/{}.spv", hash(code)), code));
        assert!(
            compiled.len() > 1000 && (failed.is_empty() || failed == replay(&user, gpu, gpu)[1]),
            "{gpu}: {failed:?}"
        );
    }
}
