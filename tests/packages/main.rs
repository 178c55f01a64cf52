//! What users get: the archives of `scripts/package.sh`, and `cargo install`.

mod arm;
mod container;
mod from_git;
mod linux;
mod manual;
mod widths;
mod windows;
mod wine;

mod prelude {
    pub use std::fs;
    pub use std::path::{Path, PathBuf};
    pub use std::process::Command;

    pub use serde_json::{Value, json};
    pub use spvguard_tests::game::Game;
    pub use spvguard_tests::samples::{self, invalid, valid};
    pub use spvguard_tests::shell::Said;
    pub use spvguard_tests::{hash, machine};

    pub const LAYER: &str = "VK_LAYER_SPVGUARD_validation";

    pub const LINUX: &str = "linux-x86_64.tar.gz";

    /// Gives the unpacked folder of the archive whose name ends so.
    pub fn unpack(user: &Game, ending: &str) -> Option<PathBuf> {
        let (archive, folder) = (machine::package(ending)?, user.path("down loads/x").with_file_name(""));
        let [tool, flags] = if ending == ".zip" { ["unzip", "-q"] } else { ["tar", "xf"] };
        Said::by(Command::new(tool).arg(flags).arg(archive).current_dir(&folder)).expect(0, &[]);
        Some(only_entry(&folder))
    }

    /// With the system's own loader and lavapipe, which it has in both widths, and shaders for the client.
    pub fn on_system_stack() -> Game {
        let user = Game::user().unset("LD_PRELOAD").set("PATH", "/usr/bin:/bin");
        user.write("good.comp.spv", valid(1))
            .write("bad.spv", invalid(1))
            .write("tiles.comp.spv", samples::tiles());
        let drivers = ["x86_64", "i686"].map(|it| format!("/usr/share/vulkan/icd.d/lvp_icd.{it}.json"));
        user.set("VK_DRIVER_FILES", drivers.join(":"))
    }

    /// The first block of code in that language, from the manual's page on the library.
    pub fn from_the_manual(language: &str) -> String {
        let page = fs::read_to_string(machine::root().join("docs/library.md")).unwrap();
        page.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap().into()
    }

    pub fn read_json(path: &Path) -> Value {
        serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
    }

    /// The one thing in a folder.
    pub fn only_entry(folder: &Path) -> PathBuf {
        let entries: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
        assert_eq!(entries.len(), 1, "{entries:?}");
        entries[0].clone()
    }

    /// The libraries that a Linux or Windows binary needs, in lower case.
    pub fn imports(binary: &Path) -> Vec<String> {
        let listing = Said::by(Command::new("objdump").arg("-p").arg(binary)).expect(0, &[]).stdout;
        let names = listing
            .lines()
            .map(str::trim)
            .filter_map(|it| it.strip_prefix("NEEDED").or(it.strip_prefix("DLL Name:")));
        names.map(|it| it.trim().to_lowercase()).collect()
    }

    pub fn assert_has_licences(folder: &Path, words: &[&str]) {
        let licences = folder.join("share/doc/spvguard/licences");
        let index = fs::read_to_string(licences.join("INDEX.txt")).unwrap();
        assert!(words.iter().all(|it| index.contains(it)), "{index}");
        assert!(["Apache-2.0.txt", "serde/LICENSE-MIT"].iter().all(|it| licences.join(it).is_file()));
    }
}
