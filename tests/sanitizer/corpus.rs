//! Real modules of eight producers, with every check in them.

use std::collections::{BTreeMap, BTreeSet};

use spvguard_calls::device::Feature;
use spvguard_tests::running::sanitized;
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

#[test]
fn every_valid_module_stays_valid_and_compiles() {
    let (Some(corpus), Some(_)) = (machine::material("corpus"), machine::current_stack()) else { return };
    let (user, mut device) = (Game::user(), machine::offered_by_lavapipe().clone());
    // Robust access would spare some checks.
    device.features.retain(|it| !Feature::ROBUST_ACCESS.contains(it));
    user.write("device.json", device.to_profile());
    let faulty = |folder: &std::path::Path| {
        let findings =
            Said::by(user.spvguard_command("check --format json --device device.json").arg(folder))
                .findings();
        Vec::from_iter(findings.into_iter().filter(|it| it["severity"] != "warning"))
    };
    let invalid =
        BTreeSet::from_iter(faulty(&corpus).iter().map(|it| it["shader"].as_str().unwrap().to_owned()));
    let files =
        machine::files_in(&corpus).into_iter().filter(|it| it.extension().is_some_and(|it| it == "spv"));
    let valid =
        Vec::from_iter(files.map(|it| fs::read(it).unwrap()).filter(|it| !invalid.contains(&hash(it))));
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
    let complaints = Vec::from_iter(
        faulty("sanitized".as_ref())
            .iter()
            .map(|it| format!("{} {}", it["origins"][0]["file"], it["message"])),
    );
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));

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
