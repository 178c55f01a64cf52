//! What Steam's container does to a layer, done by hand.

use std::os::unix::fs::symlink;

use crate::prelude::*;

/// The installed manifests name links in another folder, and nothing else leads to the installation.
fn imported(user: Game) -> Option<Game> {
    let folder = unpack(&user, LINUX)?;
    Said::by(user.command(folder.join("bin/spvguard")).args(["install", "--prefix", "host"])).expect(0, &[]);
    fs::remove_dir_all(folder).unwrap();
    for file in machine::files_in(&user.path("host/share/vulkan/explicit_layer.d")) {
        let mut manifest = read_json(&file);
        let layer = &manifest["layer"];
        let (library, bits) =
            (layer["library_path"].as_str().unwrap(), layer["library_arch"].as_str().unwrap());
        assert!(
            library.starts_with('/') && !library.contains('$') && manifest["file_format_version"] == "1.2.0"
        );
        let (name, link) = (
            format!("overrides/share/vulkan/explicit_layer.d/{bits}.json"),
            user.path(&format!("overrides/lib/{bits}/layer.so")),
        );
        symlink(library, &link).unwrap();
        manifest["layer"]["library_path"] = json!(link);
        user.write(&name, manifest.to_string());
    }
    Some(user.clone().set("XDG_DATA_DIRS", user.path("overrides/share")).set("VK_INSTANCE_LAYERS", LAYER))
}

#[test]
fn a_link_to_the_library_is_enough_for_both_widths() {
    let (Some(user), Some(narrow)) = (imported(on_system_stack()), machine::client("client")) else { return };
    for client in [machine::built().join("client"), narrow] {
        Said::by(user.command(client).arg("bad.spv"))
            .expect(0, &["process of its own", "1 module, 0 stages, 1 offender"]);
    }
}

#[test]
fn a_dump_folder_that_the_container_does_not_share_gets_a_message() {
    let (Some(user), Some(bubblewrap)) = (imported(on_system_stack()), machine::program("bwrap")) else {
        return;
    };
    // A copy cannot be run while another test's fork still has it open.
    fs::hard_link(machine::built().join("client"), user.path("client")).unwrap();
    for (dump_dir, is_shared) in [(user.path("runs"), true), ("/games/dumps".into(), false)] {
        let mut command = user.command(&bubblewrap);
        for folder in ["/usr", "/etc", "/lib", "/lib64", "/sys"] {
            command.args(["--ro-bind", folder, folder]);
        }
        command.args(["--proc", "/proc", "--dev", "/dev", "--bind"]).args([user.home(); 2]);
        let said = Said::by(command.args(["./client", "bad.spv"]).env("SPVGUARD_DUMP_DIR", dump_dir));
        let said = said.expect(0, &["process of its own", "1 offender"]);
        assert_eq!(said.stderr.matches("is not shared with this container").count(), usize::from(!is_shared));
    }
    assert_eq!(read_json(&only_entry(&user.path("runs")).join("summary.json"))["offenders"], 1);
}
