//! Each setting, and the three places that it may come from.

use crate::prelude::*;

fn play(game: &Game) -> Run {
    modules(game, &Setup::default(), &[valid(1), invalid(1)])
}

#[test]
fn dump_all_saves_what_passed_even_from_the_cache() {
    let game = fake();
    assert_eq!(play(&game).dump(&valid(1), "spv"), None);
    let game = game.set("SPVGUARD_DUMP", "all");
    for _ in 0..2 {
        assert_eq!(fs::read(play(&game).dump(&valid(1), "spv").unwrap()).unwrap(), valid(1));
    }
}

#[test]
fn a_quiet_log_leaves_the_run_folder_whole() {
    for (level, said) in [("off", [0, 0, 0]), ("error", [1, 0, 0]), ("info", [1, 1, 0]), ("debug", [1, 1, 1])]
    {
        let run = play(&fake().set("SPVGUARD_LOG", level));
        assert_eq!(["spvguard: error[", "is done", "passed as"].map(|words| run.said(words)), said);
        assert!(run.text("spvguard.log").contains("is done"));
    }
}

#[test]
fn a_log_file_takes_the_place_of_stderr() {
    let run = play(&fake().set("SPVGUARD_LOG_FILE", "my.log"));
    assert_eq!(
        (run.stderr(), fs::read_to_string(run.home().join("my.log")).unwrap()),
        (String::new(), run.text("spvguard.log"))
    );
    let run = play(&fake().set("SPVGUARD_LOG_FILE", "no/such/my.log"));
    assert_eq!((run.said("cannot open the log file"), run.said("spvguard: error[")), (1, 1));
}

#[test]
fn what_is_ignored_is_counted_and_not_refused() {
    for ignored in ["08737".into(), hash(&invalid(1))] {
        let run = fake()
            .mode("refuse")
            .set("SPVGUARD_IGNORE", ignored)
            .play(|| _ = Gpu::plain().module(&invalid(1)).unwrap());
        assert_eq!(
            (run.counts(["ignored", "offenders"]), run.findings().len(), run.dump(&invalid(1), "spv")),
            ([1, 0], 0, None)
        );
    }
}

#[test]
fn validator_arguments_are_added() {
    let run = play(&fake().set("SPVGUARD_VAL_ARGS", "--max-id-bound 3"));
    assert!(run.reasons(&valid(1)).contains("--max-id-bound 3 shaders/"));
}

#[test]
fn the_environment_wins_over_the_file_and_the_file_over_the_program() {
    let setup = Setup { layer_settings: vec![("mode", "refuse")], ..Setup::default() };
    let refuses = |game: &Game| modules(game, &setup, &[invalid(1)]).seen_by_driver().is_empty();
    assert!(refuses(&fake()));
    for place in [
        "vk_layer_settings.txt",
        ".local/share/vulkan/settings.d/vk_layer_settings.txt",
        "named/vk_layer_settings.txt",
    ] {
        let game =
            if place.starts_with("named") { fake().set("VK_LAYER_SETTINGS_PATH", "named") } else { fake() };
        fs::write(game.path(place), "spvguard_validation.mode = wait\r\n").unwrap();
        assert!(refuses(&game.clone().mode("refuse")) && !refuses(&game));
    }
}

#[test]
fn nonsense_gets_one_message_after_the_first_line() {
    let run = fake().mode("fast").play(|| (0..2).for_each(|_| _ = Gpu::plain().module(&invalid(1)).unwrap()));
    let message =
        "spvguard: SPVGUARD_MODE is \"fast\": the choices are background, wait, refuse; using background";
    assert_eq!((run.stderr().lines().nth(1), run.said("SPVGUARD_MODE")), (Some(message), 1));
}

#[test]
fn a_mistyped_mode_is_reported_at_any_level_but_off() {
    for (level, times) in [("error", 1), ("off", 0)] {
        assert_eq!(
            play(&fake().mode("refus").set("SPVGUARD_LOG", level)).said("SPVGUARD_MODE is \"refus\""),
            times
        );
    }
}

#[test]
fn the_log_names_the_settings_file_which_may_be_in_utf_16() {
    let game = fake();
    game.write("vk_layer_settings.txt", spvguard_tests::utf_16("spvguard_validation.mode = refuse\n"));
    let run = play(&game);
    let line = format!("settings are read from {}", game.path("vk_layer_settings.txt").display());
    assert_eq!((run.said(&line), run.seen_by_driver()), (1, vec![hash(&valid(1))]));
}

#[test]
fn runs_go_to_the_state_folder_by_default() {
    let run = play(&fake().set("SPVGUARD_DUMP_DIR", ""));
    assert!(
        machine::files_in(&run.home().join(".local/state/spvguard"))
            .iter()
            .any(|it| it.ends_with("summary.json"))
    );
}

#[test]
fn the_manifest_describes_every_setting() {
    let game = fake();
    let manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(game.path("layers/spvguard.json")).unwrap()).unwrap();
    let settings = manifest["layer"]["features"]["settings"].as_array().unwrap();
    let field = |setting: &serde_json::Value, name| {
        setting[name].as_str().map_or(setting[name].to_string(), String::from)
    };
    let defaults: String = settings
        .iter()
        .map(|it| format!("spvguard_validation.{} = {}\n", field(it, "key"), field(it, "default")))
        .collect();
    fs::write(game.path("vk_layer_settings.txt"), defaults + "spvguard_validation.other = 1").unwrap();
    let keys: Vec<_> = settings.iter().map(|it| field(it, "key")).collect();
    let run = play(&game);
    assert_eq!(
        run.stderr().lines().nth(1).unwrap(),
        format!("spvguard: there is no setting \"other\"; there are {}", keys.join(", "))
    );
}
