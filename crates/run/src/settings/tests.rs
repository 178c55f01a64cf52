use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spvguard_calls::ShaderHash;
use spvguard_check::rules::overlap::is_ignored_by;

use super::*;

fn settings(variables: &[(&str, &str)], file: &str, from_program: &[(&str, &str)]) -> Settings {
    let mut sources = Sources {
        variables: [("HOME", "/home/a")]
            .iter()
            .chain(variables)
            .map(|it| (it.0.into(), it.1.into()))
            .collect(),
        from_program: from_program.iter().map(|it| (it.0.into(), it.1.into())).collect(),
        ..Sources::default()
    };
    sources.read_file(file.as_bytes());
    Settings::from_sources(sources)
}

#[test]
fn defaults_are_in_the_users_folders() {
    let plain = settings(&[("XDG_STATE_HOME", "relative"), ("XDG_CACHE_HOME", "/cache")], "", &[]);
    assert_eq!(plain.dump_dir, Path::new("/home/a/.local/state/spvguard"));
    assert_eq!(plain.tools.cache_dir, Some("/cache/spvguard".into()));
    assert_eq!(
        (plain.mode, plain.log.level, plain.policy),
        (Mode::Background, Level::Info, Policy::default())
    );
    assert_eq!(settings(&[("SPVGUARD_CACHE_DIR", " Off")], "", &[]).tools.cache_dir, None);
}

#[test]
fn the_environment_wins_over_the_file_and_the_file_over_the_program() {
    let file = "spvguard_validation.log = error\nspvguard_validation.log = warn";
    let program = [("log", "debug"), ("log", "off")];
    let level = |variables, file| settings(variables, file, &program).log.level;
    assert_eq!(level(&[("SPVGUARD_LOG", "off"), ("VK_LOG", "error")], file), Level::Off);
    assert_eq!(level(&[("VK_SPVGUARD_VALIDATION_LOG", "error")], file), Level::Error);
    assert_eq!(level(&[("SPVGUARD_LOG", "")], file), Level::Warn);
    assert_eq!(level(&[], "khronos_validation.log = off"), Level::Debug);
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let clean =
        settings(&[], "spvguard_validation.mode = refuse\nspvguard_validation.dump_dir = /home/a/b c\n", &[]);
    let typed = "\u{feff}  SPVGUARD_validation.Mode=Refuse  # stop\r\n\r\n\tspvguard_validation.dump_dir =\"~/b c\" \r";
    assert_eq!(settings(&[], typed, &[]), clean);
    assert_eq!((clean.mode, clean.complaints.len()), (Mode::Refuse, 0));
}

#[test]
fn nonsense_gives_one_complaint_and_the_default() {
    let default = settings(&[], "", &[]);
    for (line, complaint) in [
        (
            "mode = fast",
            "mode in vk_layer_settings.txt is \"fast\": the choices are background, wait, refuse",
        ),
        ("val_args = --no-such", "--no-such is not among --target-env"),
        ("val_args = --max-id-bound x", "--max-id-bound takes a number"),
        ("val_args = 'open", "a quote is not closed"),
        ("validator = /no/such", "it takes builtin, a spirv-val program or"),
        ("sanitize = bonds", "there is no kind \"bonds\"; there are on, all, bounds"),
        ("loop_budget = 0", "it takes a number of turns"),
        ("mood = wait", "there is no setting \"mood\""),
        ("mode wait", "has no \"=\""),
        ("m\0o\0", "UTF-16"),
    ] {
        let read = settings(&[], &format!("spvguard_validation.{line}"), &[]);
        assert!(matches!(&read.complaints[..], [only] if only.contains(complaint)), "{:?}", read.complaints);
        assert_eq!(Settings { complaints: Vec::new(), ..read }, default);
    }
}

#[test]
fn kinds_add_up_and_turn_the_watch_on() {
    let read = |list| settings(&[("SPVGUARD_SANITIZE", list), ("SPVGUARD_WATCH", "off")], "", &[]);
    assert_eq!(
        read(" ON , races,").sanitize.kinds,
        [Kind::Bounds, Kind::Loops, Kind::Math, Kind::Races].into()
    );
    assert_eq!([read("math").watches, read("off").watches], [true, false]);
}

#[test]
fn ids_numbers_and_hashes_are_ignored() {
    let list = "6530, vuid-runtimespirv-x-06432 ,,0000000000012345";
    let ignored = settings(&[("SPVGUARD_IGNORE", list)], "", &[]).policy.ignored;
    let covers =
        |id, hash| ignored.iter().any(|it| is_ignored_by(it, id) || it.has_shader(ShaderHash(hash), &[]));
    assert!(covers("VUID-RuntimeSpirv-Workgroup-06530", 1) && covers("VUID-RuntimeSpirv-x-06432", 1));
    assert!(covers("SPVGUARD-glsl", 0x12345));
    for retired in ["4733", "VUID-StandaloneSpirv-OpMemoryBarrier-04733"] {
        let covers = |id| is_ignored_by(&Ignore::parse(retired).unwrap(), id);
        assert!(
            covers("VUID-StandaloneSpirv-MemorySemantics-10870")
                && !covers("VUID-StandaloneSpirv-MemorySemantics-10871")
        );
    }
    assert!(!covers("VUID-Other-16530", 1) && !covers("VUID-Other-12345", 1));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_line_disturbs_the_next(name in prop::sample::select(&NAMES[..]), rest in "[^\0]{0,40}") {
        let file = format!("spvguard_validation.{name}{rest}\nspvguard_validation.mode = wait");
        prop_assert_eq!(settings(&[], &file, &[]).mode, Mode::Wait);
    }
}
