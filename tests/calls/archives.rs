//! Archives of the real Fossilize layer, through a run folder and back into an archive.

use std::collections::HashMap;
use std::io::Read;

use flate2::read::ZlibDecoder;
use serde_json::{Value, json};
use spvguard_tests::game::Game;
use spvguard_tests::machine;

/// Each object by its key, with the member of the JSON that holds it. A module is its packed words.
fn objects(archive: &[u8]) -> HashMap<String, (String, Value)> {
    let (mut all, mut rest) = (HashMap::new(), &archive[16..]);
    while let Some((header, after)) = rest.split_first_chunk::<56>() {
        let number = |at: usize| u32::from_le_bytes(header[40..].as_chunks().0[at]) as usize;
        let (stored, mut payload) = (&after[..number(0)], Vec::new());
        match number(1) {
            1 => payload.extend(stored),
            _ => _ = ZlibDecoder::new(stored).read_to_end(&mut payload).unwrap(),
        }
        let mut parts = payload.splitn(2, |byte| *byte == 0);
        let (json, words) = (serde_json::from_slice::<Value>(parts.next().unwrap()).unwrap(), parts.next());
        for (kind, members) in json.as_object().unwrap() {
            let keyed =
                members.as_object().into_iter().flatten().filter(|it| it.0.len() == 16 && it.1.is_object());
            all.extend(
                keyed
                    .map(|(key, it)| (key.clone(), (kind.clone(), words.map_or(it.clone(), |it| json!(it))))),
            );
        }
        rest = &after[number(0)..];
    }
    all
}

struct Comparison([HashMap<String, (String, Value)>; 2]);

impl Comparison {
    /// Ours may say more. Keys differ between the two, so the objects that they name are compared.
    fn holds(&self, real: &Value, ours: &Value) -> bool {
        match (real, ours) {
            (Value::Object(real), _) => {
                real.iter().all(|(key, it)| key.starts_with("basePipeline") || self.holds(it, &ours[key]))
            }
            (Value::Array(real), Value::Array(ours)) => {
                real.len() == ours.len() && real.iter().zip(ours).all(|it| self.holds(it.0, it.1))
            }
            (Value::String(key), Value::String(other)) if self.0[0].contains_key(key) => {
                self.0[1].get(other).is_some_and(|it| self.holds(&self.0[0][key].1, &it.1))
            }
            _ => real == ours,
        }
    }
}

#[test]
fn every_module_and_pipeline_comes_back_with_all_that_it_said() {
    let Some(folder) = machine::material("archives") else { return };
    for file in machine::files_in(&folder) {
        let (user, real) = (Game::user().set("SPVGUARD_DUMP", "all"), std::fs::read(&file).unwrap());
        user.write("real.foz", &real).spvguard("check real.foz --out run").expect(0, &[]);
        assert_eq!(user.spvguard("report run --foz ours.foz").expect(0, &[]).stderr, "");
        let both = Comparison([objects(&real), objects(&std::fs::read(user.path("ours.foz")).unwrap())]);
        let wanted: Vec<_> =
            both.0[0].values().filter(|it| it.0.ends_with("Pipelines") || it.0 == "shaderModules").collect();
        assert!(wanted.len() >= 3);
        for (kind, real) in wanted {
            assert!(both.0[1].values().any(|it| it.0 == *kind && both.holds(real, &it.1)), "{kind}: {real}");
        }
    }
}

#[test]
fn an_archive_has_the_features_without_which_fossilize_rejects_a_pipeline() {
    let game = Game::new().on_fake(&spvguard_tests::devices::generous()).set("SPVGUARD_DUMP", "all");
    let setup = spvguard_tests::gpu::Setup::new(
        "VK_EXT_mesh_shader meshShader VK_EXT_descriptor_buffer descriptorBuffer",
    );
    game.play(|| _ = setup.create().compile(&spvguard_tests::samples::valid(1)));
    game.spvguard("report --foz run.foz").expect(0, &[]);
    let first_payload = &std::fs::read(game.path("run.foz")).unwrap()[16 + 56..];
    let application: Value = serde_json::from_reader(ZlibDecoder::new(first_payload)).unwrap();
    let [buffers, meshes] = &application["physicalDeviceFeatures"]["pNext"].as_array().unwrap()[..] else {
        panic!("{application}")
    };
    assert_eq!([&buffers["descriptorBuffer"], &meshes["meshShader"], &meshes["taskShader"]], [1, 1, 0]);
}
