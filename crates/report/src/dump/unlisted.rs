//! The stages of shaders that are not dumped, and may be later. Nearly none is ever asked for, so they are kept packed.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use spvguard_calls::model::Packed;
use spvguard_calls::{DeviceId, Object, Route, ShaderHash, Stage};

pub type StageUse = (DeviceId, Route, Stage);

#[derive(Default)]
pub struct Unlisted {
    /// Each is a `StageUse`.
    stages: HashMap<ShaderHash, Vec<Vec<u8>>>,
    /// Those that passed in an earlier run, once for each of their shaders.
    pipelines: Vec<Pipeline>,
    /// Their parts lie side by side, which costs far less than to keep each `Object`.
    infos: Vec<u8>,
    uses: Vec<Arc<Object>>,
}

struct Pipeline {
    shader: ShaderHash,
    device: DeviceId,
    info: Range<usize>,
    uses: Range<usize>,
}

impl Unlisted {
    pub fn add_stage(&mut self, shader: ShaderHash, device: DeviceId, route: Route, stage: &Stage) {
        self.stages.entry(shader).or_default().extend(postcard::to_stdvec(&(device, route, stage)));
    }

    pub fn add_pipeline(&mut self, device: DeviceId, pipeline: &Object) {
        let Some(info) = &pipeline.info else { return };
        let (info, uses) = (append(&mut self.infos, info.bytes()), append(&mut self.uses, &pipeline.uses));
        for shader in pipeline.shaders().map(|it| it.hash) {
            self.pipelines.push(Pipeline { shader, device, info: info.clone(), uses: uses.clone() });
        }
    }

    /// It looks through all pipelines, whose number the checker limits by calling for `clear`.
    pub fn stages_of(&self, shader: ShaderHash) -> Vec<StageUse> {
        let packed = self.stages.get(&shader).into_iter().flatten();
        let mut stages = Vec::from_iter(packed.flat_map(|it| postcard::from_bytes(it)));
        for pipeline in self.pipelines.iter().filter(|it| it.shader == shader) {
            stages.extend(self.unpack(pipeline).iter().flat_map(|it| stages_in(it, pipeline.device, shader)));
        }
        stages
    }

    fn unpack(&self, Pipeline { info, uses, .. }: &Pipeline) -> Option<Arc<Object>> {
        let (info, uses) = (Packed::from(&self.infos[info.clone()]), &self.uses[uses.clone()]);
        Object::of_packed(&info, &mut |_, key| uses.iter().find(|it| it.key == key).cloned())
    }

    /// The room is kept, since as many will follow.
    pub fn clear(&mut self) {
        self.stages.clear();
        self.pipelines.clear();
        self.infos.clear();
        self.uses.clear();
    }
}

/// Those of the pipeline's stages that have this shader.
pub fn stages_in(pipeline: &Object, device: DeviceId, shader: ShaderHash) -> impl Iterator<Item = StageUse> {
    let stages = pipeline.pipeline().into_iter().flat_map(|it| &it.stages);
    stages
        .filter(move |it| it.code.readable().is_some_and(|code| code.hash == shader))
        .map(move |it| (device, it.route, Stage::clone(&it.stage)))
}

/// Gives where they went.
fn append<T: Clone>(all: &mut Vec<T>, more: &[T]) -> Range<usize> {
    all.extend_from_slice(more);
    all.len() - more.len()..all.len()
}
