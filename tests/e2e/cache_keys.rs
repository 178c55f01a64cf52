//! What a program keeps in its cache must not carry a replacement into a later run, or the original into this one.

use ash::ext::{shader_module_identifier, shader_object};

use crate::prelude::*;

const IDENTIFIERS: &str = "1.3 VK_EXT_shader_module_identifier shaderModuleIdentifier";

fn replacing(game: &Game) -> Game {
    game.write(&format!("fixes/{}.spv", hash(&valid(1))), valid(2))
        .clone()
        .set("SPVGUARD_REPLACE_DIR", "fixes")
}

/// The program's cache is the file `cache`. Gives the code that the fake driver took the identifier in it for.
fn play_with_identifier(game: &Game, saves: bool) -> String {
    let run = game.play(|| {
        let (gpu, words) = (Setup::new(IDENTIFIERS).create(), spvguard_tests::gpu::aligned(&valid(1)));
        let commands = shader_module_identifier::Device::new(&gpu.instance, &gpu.device);
        let [mut of_module, mut of_code] = [vk::ShaderModuleIdentifierEXT::default(); 2];
        let (device, module) = (gpu.device.handle(), gpu.module(&valid(1)).unwrap());
        // SAFETY: the module is this device's, and the create info borrows its code.
        unsafe {
            (commands.fp().get_shader_module_identifier_ext)(device, module, &mut of_module);
            let info = vk::ShaderModuleCreateInfo::default().code(&words);
            (commands.fp().get_shader_module_create_info_identifier_ext)(device, &info, &mut of_code);
        }
        assert_eq!(of_module.identifier_as_slice(), of_code.identifier_as_slice());
        if saves {
            fs::write("cache", of_module.identifier_as_slice()).unwrap();
        }
        let (identifier, mut stage) = (fs::read("cache").unwrap(), Stage::compute(vk::ShaderModule::null()));
        let chained = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default().identifier(&identifier);
        stage.info.p_next = std::ptr::from_ref(&chained).cast();
        gpu.compute(&stage).unwrap();
    });
    run.seen_by_driver().pop().unwrap().strip_prefix("identifier ").unwrap().into()
}

#[test]
fn a_module_identifier_holds_only_in_its_own_run() {
    let (plain, [original, replacement]) = (fake(), [1, 2].map(|it| hash(&valid(it))));
    let is_unknown = |taken_for: String| taken_for != original && taken_for != replacement;
    assert_eq!(play_with_identifier(&plain, true), original);
    assert!(is_unknown(play_with_identifier(&replacing(&plain), false)));
    assert_eq!(play_with_identifier(&replacing(&plain), true), replacement);
    assert!(
        is_unknown(play_with_identifier(&plain, false))
            && is_unknown(play_with_identifier(&replacing(&plain), false))
    );
}

#[test]
fn under_the_sanitizer_the_driver_knows_no_identifier_and_the_programs_cache_stays_good() {
    let (plain, original) = (fake(), hash(&valid(1)));
    assert_ne!(play_with_identifier(&plain.clone().set("SPVGUARD_SANITIZE", "on"), true), original);
    assert_eq!(play_with_identifier(&plain, false), original);
}

#[test]
fn pipeline_keys_differ_from_those_of_every_other_run() {
    let global_key = |game: &Game| {
        let run = game.play(|| {
            type GetKey = extern "system" fn(vk::Device, usize, &mut [u8; 56]) -> vk::Result;
            let (gpu, mut key) = (Setup::new("1.3 VK_KHR_pipeline_binary").create(), [0; 56]);
            // SAFETY: the command has that type, and a `VkPipelineBinaryKeyKHR` that size.
            let get = unsafe {
                std::mem::transmute::<usize, GetKey>(gpu.address_of(c"vkGetPipelineKeyKHR").unwrap())
            };
            get(gpu.device.handle(), 0, &mut key).result().unwrap();
            fs::write("key", key).unwrap();
        });
        fs::read(run.home().join("key")).unwrap()
    };
    let plain = fake();
    let [bare, guarded, first, second] =
        [plain.clone().without_layer(), plain.clone(), replacing(&plain), replacing(&plain)]
            .each_ref()
            .map(global_key);
    assert!(bare == guarded && first != bare && first != second);
}

#[test]
fn a_shader_objects_binary_holds_only_in_its_own_run() {
    let Some(setup) = on_lavapipe("1.3 VK_EXT_shader_object shaderObject") else { return };
    let is_taken = |game: &Game, saves: bool| {
        let playing = game.start(|| {
            let (gpu, stage) = (setup.create(), Stage::inline(Kind::COMPUTE, &valid(1)));
            if saves {
                let made = gpu.shader_objects(&[stage.shader_object()]).unwrap();
                // SAFETY: the shader is this device's.
                let binary = unsafe {
                    shader_object::Device::new(&gpu.instance, &gpu.device).get_shader_binary_data(made)
                };
                fs::write("cache", binary.unwrap()).unwrap();
            }
            let binary = fs::read("cache").unwrap();
            let result = gpu.shader_objects(&[stage
                .shader_object()
                .code_type(vk::ShaderCodeTypeEXT::BINARY)
                .code(&binary)]);
            fs::write("result", format!("{:?}", result.map(drop))).unwrap();
        });
        fs::read_to_string(playing.wait().home().join("result")).unwrap()
    };
    let (plain, [taken, refused]) = (Game::new(), ["Ok(())", "Err(INCOMPATIBLE_SHADER_BINARY_EXT)"]);
    let plays = [(&plain, true), (&replacing(&plain), false), (&replacing(&plain), true), (&plain, false)];
    assert_eq!(plays.map(|(game, saves)| is_taken(game, saves)), [taken, refused, taken, refused]);
}
