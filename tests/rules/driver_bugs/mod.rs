//! Known driver bugs: each one's case, the drivers and versions that it is for, and its workaround.

mod cases;
mod corpus;

use spirv::Module;
use spvguard_calls::device::{Driver, DriverVersion, Property, targets};
use spvguard_calls::{Device, Route};
use spvguard_check::rules::check_module;
use spvguard_check::rules::driver_bugs::{self, Affected, Bug};
use spvguard_check::validator::{Library, Options};
use spvguard_check::{Finding, Severity};
use spvguard_rewrite::workarounds;
use spvguard_tests::case::Case;
use spvguard_tests::devices::generous;

/// It expects the bug of this name.
type BugCase = Case<&'static str>;

fn is_of_a_bug(finding: &Finding) -> bool {
    driver_bugs::all().any(|bug| bug.rule.has_id(&finding.id))
}

fn at_creation(words: &[u32], device: &Device) -> Vec<Finding> {
    let all = check_module(&Module::read(words), 4 * words.len(), None, Route::Module, device);
    all.into_iter().filter(is_of_a_bug).collect()
}

fn complaint(words: &[u32]) -> Option<String> {
    let response = Library::built_in().validate(words, &Options::for_device(&generous())).unwrap();
    response.complaint.map(|it| format!("{it:?}"))
}

/// The device, with that driver in that version. Each vendor has its own way to give one.
fn with_driver(device: &Device, driver: Driver, version: Option<DriverVersion>) -> Device {
    let mut device = device.clone();
    device.properties.insert(Property::driverID, driver.id().into());
    device.properties.retain(|key, _| ![Property::driverVersion, Property::driverInfo].contains(key));
    device.properties.extend(version.map(|version @ DriverVersion([major, minor, patch])| match driver {
        Driver::Amd => (Property::driverInfo, version.to_string().into()),
        Driver::Nvidia => (Property::driverVersion, (major << 22 | minor << 14 | patch << 6).into()),
        _ => (Property::driverVersion, (major << 22 | minor << 12 | patch).into()),
    }));
    device
}

/// An earlier version: the last of its numbers that is not 0 is one less.
fn before(DriverVersion(mut numbers): DriverVersion) -> DriverVersion {
    *numbers.iter_mut().rfind(|it| **it > 0).unwrap() -= 1;
    DriverVersion(numbers)
}

fn assert_bug(case: &BugCase) {
    let bug = driver_bugs::all().find(|it| it.name == case.expected).unwrap();
    let scenes = case.twins();
    let (base, [faulty, correct]) = (scenes[0].device(), scenes.map(|it| spirv::words(&it.stages[0].code)));
    assert_eq!([complaint(&faulty), complaint(&correct)], [None, None]);
    let found = |words: &[u32], device: &Device| {
        let later = driver_bugs::after_failure(&Module::read(words), Route::Module, device);
        let [early, later] =
            [at_creation(words, device), later].map(|all| all.into_iter().find(|it| bug.rule.has_id(&it.id)));
        assert!(if bug.is_common { early.is_none() } else { later.is_none() });
        early.or(later)
    };
    assert_eq!(found(&faulty, &base), None, "on another driver");
    for &Affected { driver, since, fixed, .. } in bug.affected {
        for version in [None, since, fixed.map(before)] {
            let device = with_driver(&base, driver, version);
            assert_says_all(&found(&faulty, &device).expect("the faulty one is found"), bug, fixed);
            assert_eq!(found(&correct, &device), None);
            assert_eq!(workarounds::names_for(&device).contains(&bug.name.into()), bug.has_pass);
        }
        for version in [since.map(before), fixed].into_iter().flatten() {
            let device = with_driver(&base, driver, Some(version));
            assert_eq!(found(&faulty, &device), None, "on {version}");
            assert!(!workarounds::names_for(&device).contains(&bug.name.into()));
        }
    }

    let [cured, untouched] = [&faulty, &correct].map(|it| workarounds::apply(it, &[bug.name.into()]));
    assert_eq!((complaint(&cured), untouched), (None, correct));
    assert_eq!(bug.places(&Module::read(&cured)).next().is_none(), bug.has_pass);
}

fn assert_says_all(finding: &Finding, bug: &Bug, fixed: Option<DriverVersion>) {
    let help = finding.help.as_deref().unwrap();
    let versions = fixed.map_or("unknown which versions".into(), |it| format!("gone in {it}"));
    let words = [bug.rule.fix.text(), &versions, "reported by others and not confirmed by us", "Source: "];
    assert!(words.iter().all(|it| help.contains(it)), "{help}");
    assert_eq!(help.contains("SPVGUARD_REWRITE=driver-workarounds"), bug.has_pass);
    assert!(finding.severity == Severity::Warning && !finding.places.is_empty());
}

#[test]
fn every_driver_bug_has_a_case() {
    let untested = driver_bugs::all().filter(|bug| cases::CASES.iter().all(|it| it.expected != bug.name));
    assert_eq!(Vec::from_iter(untested.map(|it| it.name)), [""; 0]);
}

#[test]
fn a_built_in_target_has_the_driver_bugs_of_its_own_gpu_and_version() {
    for (target, bug, has_it) in [
        ("adreno-650", "adreno-copy-logical", true),
        ("adreno-830", "adreno-copy-logical", true),
        ("mali-g720", "mali-pack-4x8", true),
        ("mali-g720", "mali-select-by-scalar", false),
        ("powervr-bxm", "powervr-wide-switch", true),
        ("xclipse-940", "xclipse-unsigned-equals-zero", true),
        ("steam-deck", "radv-negate-and-abs", true),
        ("steam-deck", "radv-primitive-shading-rate", false),
        ("amd-rx-9070-xt", "radv-negate-and-abs", false),
        ("amd-rx-5700", "amd-bitcast-to-two-bytes", true),
        ("amd-rx-5700", "amd-nested-subgroup-min-max", false),
        ("nvidia-rtx-5080", "nvidia-select-mixed-precision", false),
        ("apple-m1", "moltenvk-apple-early-tests-with-discard", true),
        ("apple-m1", "moltenvk-amd-helper-invocation", false),
    ] {
        let device = targets::find(target).unwrap().device();
        assert_eq!(driver_bugs::of(&device).any(|it| it.0.name == bug), has_it, "{bug} on {target}");
    }
}
