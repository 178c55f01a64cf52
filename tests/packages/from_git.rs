//! What Cargo builds from the repository's URL, outside the checkout and without its configuration.

use std::env;

use spvguard_tests::assembly::compute;
use tempfile::TempDir;

use crate::linux::assert_vkcube_is_checked;
use crate::prelude::*;

/// A repository with the working tree's files. Cargo's clones of it go with it.
struct Repository(TempDir);

impl Repository {
    fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("spvguard-test-").tempdir().unwrap();
        let copy = "git ls-files -z -co --exclude-standard | tar c --null --ignore-failed-read -T - | tar x -C \"$0\"
            cd \"$0\" && git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm test";
        Said::by(Command::new("sh").args(["-c", copy]).arg(folder.path()).current_dir(machine::root()))
            .expect(0, &[]);
        Self(folder)
    }

    fn url(&self) -> String {
        format!("file://{}", self.0.path().display())
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        let cargo_home =
            env::var_os("CARGO_HOME").map_or(env::home_dir().unwrap().join(".cargo"), PathBuf::from);
        let clones = ["git/db", "git/checkouts"]
            .iter()
            .flat_map(|it| fs::read_dir(cargo_home.join(it)))
            .flatten()
            .flatten();
        let name = self.0.path().file_name().unwrap().to_string_lossy();
        clones
            .filter(|it| it.file_name().to_string_lossy().starts_with(&*name))
            .for_each(|it| _ = fs::remove_dir_all(it.path()));
    }
}

/// With our target folder, in which the dependencies are compiled already.
fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", machine::built().parent().unwrap());
    cargo
}

#[test]
fn cargo_installs_a_working_layer_without_assertions() {
    // The archive's build has compiled the dependencies for this profile.
    let Some(_) = machine::package(LINUX) else { return };
    let (user, repository) = (Game::user(), Repository::new());
    // Cargo takes a git checkout to be unchanged, and would install the archive's program.
    Said::by(cargo(machine::root()).args(["clean", "--release", "--package=spvguard"])).expect(0, &[]);
    let mut install = cargo(&env::temp_dir());
    install
        .args(["install", "--locked", "spvguard", "--git", &repository.url(), "--root"])
        .arg(user.path(".cargo"));
    Said::by(&mut install).expect(0, &["Compiling spvguard v"]);
    drop(repository);

    let program = user.path(".cargo/bin/spvguard");
    // An assertion would hold its file's name.
    let source_file = regex::bytes::Regex::new(r"source/(val|opt)/\w+\.cpp").unwrap();
    assert!(!source_file.is_match(&fs::read(&program).unwrap()));
    Said::by(user.command(program).arg("install")).expect(0, &[]);
    assert_vkcube_is_checked(&user);
}

#[test]
fn the_manuals_rust_test_fails_for_a_faulty_shader_and_passes_for_its_twin() {
    let Some(_) = machine::package(LINUX) else { return };
    let (project, repository) = (tempfile::tempdir().unwrap(), Repository::new());
    let write = |name: &str, content: &[u8]| fs::write(project.path().join(name), content).unwrap();
    let package =
        "package = { name = 'compiler', edition = '2024' }\nlib = { path = 'lib.rs', doctest = false }\n";
    let dependency = from_the_manual("toml").replace("URL", &repository.url());
    write("Cargo.toml", format!("{package}profile.dev.debug = false\n{dependency}").as_bytes());
    write("Cargo.lock", &fs::read(machine::root().join("Cargo.lock")).unwrap());
    write("lib.rs", from_the_manual("rust").as_bytes());
    let with_rows = |rows: u32| {
        compute(&format!(
            "%size = OpSpecConstant %uint 1, SpecId 0; %n = OpSpecConstantOp %uint IMul %size %uint_{rows}; %t = OpTypeArray %uint %n; %v = var Workgroup t"
        ))
    };

    write("blur.spv", &with_rows(129));
    Said::by(cargo(project.path()).arg("test"))
        .expect(101, &["error[VUID-RuntimeSpirv-Workgroup-06530]", "1 failed"]);
    write("blur.spv", &with_rows(128));
    Said::by(cargo(project.path()).arg("test")).expect(0, &["1 passed"]);
}
