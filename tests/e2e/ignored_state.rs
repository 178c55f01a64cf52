//! State that a pipeline's libraries or shader groups make meaningless, or bring in another's place.

use std::ptr::from_ref;

use vk::GraphicsPipelineLibraryFlagsEXT as Subset;

use crate::prelude::*;

/// In the first page, which is never mapped.
const UNMAPPED: usize = 0x40;
const MESH: &str = "VK_EXT_mesh_shader meshShader";

/// Links `library`, and gives the other three subsets itself.
fn complete(
    gpu: &Gpu,
    library: vk::Pipeline,
    is_library: bool,
    adjust: impl FnOnce(&mut vk::GraphicsPipelineCreateInfo),
) -> vk::Pipeline {
    let libraries = [library];
    let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let mut rest = vk::GraphicsPipelineLibraryCreateInfoEXT::default()
        .flags(Subset::VERTEX_INPUT_INTERFACE | Subset::FRAGMENT_SHADER | Subset::FRAGMENT_OUTPUT_INTERFACE);
    rest.p_next = std::ptr::from_mut(&mut linked).cast();
    let fragment = Stage::new(Kind::FRAGMENT, Source::Module(gpu.module(&shader("Fragment", "")).unwrap()));
    gpu.graphics_with(&[fragment], |info| {
        info.p_next = from_ref(&rest).cast();
        info.flags = if is_library { vk::PipelineCreateFlags::LIBRARY_KHR } else { info.flags };
        adjust(info);
    })
    .unwrap()
}

fn library_of(gpu: &Gpu, kind: Kind, code: &[u8]) -> vk::Pipeline {
    gpu.library(
        Subset::PRE_RASTERIZATION_SHADERS,
        &[Stage::new(kind, Source::Module(gpu.module(code).unwrap()))],
    )
    .unwrap()
}

#[test]
fn vertex_input_is_not_read_where_a_mesh_library_is_linked() {
    let run = fake().play(|| {
        let gpu = Setup::new(&format!("{LIBRARIES} {MESH}")).create();
        let mesh = library_of(&gpu, Kind::MESH_EXT, &shader("MeshEXT", ""));
        let libraries = [mesh];
        let linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
        let wrapped = gpu.graphics_with(&[], |info| {
            (info.flags, info.p_next) = (vk::PipelineCreateFlags::LIBRARY_KHR, from_ref(&linked).cast())
        });
        for (library, is_library) in [(mesh, false), (mesh, true), (wrapped.unwrap(), false)] {
            complete(&gpu, library, is_library, |info| {
                (info.p_vertex_input_state, info.p_input_assembly_state) = (UNMAPPED as _, UNMAPPED as _)
            });
        }
    });
    assert_eq!((run.findings(), run.counts(["stages"])), (vec![], [4]));
}

#[test]
fn vertex_input_is_read_where_a_vertex_library_is_linked() {
    let vertex = shader("Vertex", "%input = var Input float, Location 0");
    let Some(setup) = on_lavapipe(LIBRARIES) else { return };
    let run = Game::new().play(|| {
        let gpu = setup.create();
        complete(&gpu, library_of(&gpu, Kind::VERTEX, &vertex), false, |_| {});
    });
    assert_eq!(run.ids(&vertex), ["07904"]);
}

#[test]
fn fragment_state_is_not_read_where_a_library_that_discards_is_linked() {
    let run = fake().play(|| {
        let gpu = Setup::new(LIBRARIES).create();
        let part =
            vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(Subset::PRE_RASTERIZATION_SHADERS);
        let discard = vk::PipelineRasterizationStateCreateInfo::default().rasterizer_discard_enable(true);
        let vertex = Stage::new(Kind::VERTEX, Source::Module(gpu.module(&shader("Vertex", "")).unwrap()));
        let library = gpu.graphics_with(&[vertex], |info| {
            (info.flags, info.p_next) = (vk::PipelineCreateFlags::LIBRARY_KHR, from_ref(&part).cast());
            info.p_rasterization_state = from_ref(&discard).cast();
        });
        complete(&gpu, library.unwrap(), false, |info| {
            (info.p_stages, info.p_multisample_state, info.p_depth_stencil_state) =
                (UNMAPPED as _, UNMAPPED as _, UNMAPPED as _)
        });
    });
    assert_eq!((run.findings(), run.counts(["stages"])), (vec![], [1]));
}

#[test]
fn a_shader_group_is_held_against_its_own_attributes_and_stages() {
    let plain = shader("Vertex", "");
    let reading = shader("Vertex", "%input = var Input float, Location 3");
    let fragment = shader("Fragment", "%input = var Input float, Location 0");
    let play = |location, with_fragment: bool| {
        fake().play(|| {
            let gpu = Setup::new(&format!("{INLINE} VK_NV_device_generated_commands")).create();
            let stages = [Stage::inline(Kind::VERTEX, &reading), Stage::inline(Kind::FRAGMENT, &fragment)];
            let stages: Vec<_> =
                stages.iter().take(1 + usize::from(with_fragment)).map(|it| it.info).collect();
            let attributes = [vk::VertexInputAttributeDescription::default()
                .location(location)
                .format(vk::Format::R32_SFLOAT)];
            let input =
                vk::PipelineVertexInputStateCreateInfo::default().vertex_attribute_descriptions(&attributes);
            let groups =
                [vk::GraphicsShaderGroupCreateInfoNV::default().stages(&stages).vertex_input_state(&input)];
            let groups = vk::GraphicsPipelineShaderGroupsCreateInfoNV::default().groups(&groups);
            gpu.graphics_with(&[Stage::inline(Kind::VERTEX, &plain)], |info| {
                info.p_next = from_ref(&groups).cast()
            })
            .unwrap();
        })
    };
    assert_eq!(play(3, false).findings(), NONE);
    let run = play(2, true);
    assert_eq!([&reading, &fragment].map(|it| run.ids(it)), [["07904"], ["08743"]]);
}
