//! A create info with all that it refers to.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::structures::*;
use crate::model::{Packed, Structure, Value};
use crate::resolve::{self, Meaning};
use crate::{
    BorrowedCode, Code, Command, CreateInfo, Handle, ObjectKind, ResolvedCall, ResolvedPipeline, ShaderHash,
    WholeInfo,
};

/// This value replaces a handle that stands for nothing that we have seen.
pub const UNKNOWN_OBJECT: Handle = u64::MAX;
/// Libraries link libraries only a few levels deep. A longer row is cut, so that a walk needs little stack.
const TALLEST: u32 = 32;

/// Finds what a handle stands for.
pub type Lookup<'a> = &'a mut dyn FnMut(ObjectKind, Handle) -> Option<Arc<Object>>;

#[derive(Debug)]
pub struct Object {
    /// A hash of all its content.
    pub key: Handle,
    /// Its handles are the keys of `uses`. `None` where only a digest was recorded.
    pub info: Option<Packed>,
    /// The objects that this one refers to, in the order of their keys.
    pub uses: Vec<Arc<Object>>,
    /// What the create info itself holds.
    pub code: Vec<Code>,
    /// The kinds of object that it names, and that were not found.
    pub missing: Vec<ObjectKind>,
    /// Read on demand, since a pipeline that passed in an earlier run needs none.
    meaning: OnceLock<Meaning>,
    height: u32,
}

/// What the handles of one create info stand for.
#[derive(Default)]
struct References {
    uses: Vec<Arc<Object>>,
    missing: Vec<ObjectKind>,
}

impl References {
    /// Gives the key that takes the handle's place.
    fn add(&mut self, kind: ObjectKind, found: Option<Arc<Object>>) -> Handle {
        let Some(used) = found.filter(|it| it.meaning().kind() == kind && it.height < TALLEST) else {
            self.missing.extend((!self.missing.contains(&kind)).then_some(kind));
            return UNKNOWN_OBJECT;
        };
        let key = used.key;
        self.uses.push(used);
        key
    }

    fn into_object(self, info: Packed, code: Vec<Code>) -> Object {
        let Self { mut uses, missing } = self;
        uses.sort_unstable_by_key(|it| it.key);
        uses.dedup_by_key(|it| it.key);
        Object {
            key: xxh3_64(info.bytes()).clamp(1, UNKNOWN_OBJECT - 1),
            info: Some(info),
            height: uses.iter().map(|it| it.height + 1).max().unwrap_or(0),
            uses,
            code,
            missing,
            meaning: OnceLock::new(),
        }
    }
}

impl Object {
    pub fn new(mut info: Structure, lookup: Lookup) -> Arc<Self> {
        let mut references = References::default();
        info.replace_handles(|kind, handle| references.add(kind, lookup(kind, handle)));
        let object = references.into_object(info.pack(), info.all_code());
        Arc::new(Self { meaning: resolve::meaning(&info, &object.uses).into(), ..object })
    }

    /// `None` for bytes that are damaged.
    pub fn of_packed(info: &Packed, lookup: Lookup) -> Option<Arc<Self>> {
        Some(Self::new(info.unpack().ok()?, lookup))
    }

    /// `None` where a handle lies outside the bytes.
    fn without_unpacking(
        WholeInfo { mut packed, handles, code }: WholeInfo,
        lookup: Lookup,
    ) -> Option<Arc<Self>> {
        let mut references = References::default();
        for (kind, offset) in handles {
            let handle = packed.0.get_mut(offset..)?.first_chunk_mut()?;
            *handle = references.add(kind, lookup(kind, Handle::from_le_bytes(*handle))).to_le_bytes();
        }
        Some(references.into_object(packed, code).into())
    }

    pub fn of_module(code: BorrowedCode) -> Arc<Self> {
        let values = vec![Value::Number(0); VkShaderModuleCreateInfo.members.len()];
        let mut info = Structure { definition: &VkShaderModuleCreateInfo, chain: Vec::new(), values };
        info.set_code(code);
        Self::new(info, &mut |_, _| None)
    }

    pub(crate) fn of_digest(meaning: Meaning) -> Arc<Self> {
        let (uses, code, missing) = Default::default();
        Arc::new(Self {
            key: UNKNOWN_OBJECT,
            info: None,
            uses,
            code,
            missing,
            meaning: meaning.into(),
            height: 0,
        })
    }

    pub(crate) fn meaning(&self) -> &Meaning {
        self.meaning
            .get_or_init(|| self.structure().map_or(Meaning::Damaged, |it| resolve::meaning(&it, &self.uses)))
    }

    /// Whether its bytes cannot be unpacked.
    pub fn is_damaged(&self) -> bool {
        matches!(self.meaning(), Meaning::Damaged)
    }

    pub fn structure(&self) -> Option<Structure> {
        self.info.as_ref()?.unpack().ok()
    }

    /// The one that makes such a pipeline or shader object.
    pub fn command(&self) -> Option<Command> {
        let commands = [
            (&VkShaderCreateInfoEXT, Command::CreateShadersEXT),
            (&VkComputePipelineCreateInfo, Command::CreateComputePipelines),
            (&VkGraphicsPipelineCreateInfo, Command::CreateGraphicsPipelines),
            (&VkRayTracingPipelineCreateInfoKHR, Command::CreateRayTracingPipelinesKHR),
            (&VkRayTracingPipelineCreateInfoNV, Command::CreateRayTracingPipelinesNV),
            (&VkDataGraphPipelineCreateInfoARM, Command::CreateDataGraphPipelinesARM),
        ];
        let info = self.structure()?;
        commands.into_iter().find(|it| info.is(it.0)).map(|it| it.1)
    }

    /// A shader object counts as a pipeline here.
    pub fn pipeline(&self) -> Option<&Arc<ResolvedPipeline>> {
        if let Meaning::Pipeline(pipeline) = self.meaning() { Some(pipeline) } else { None }
    }

    pub fn module(&self) -> Option<Code> {
        if let Meaning::Module(code) = self.meaning() { Some(*code) } else { None }
    }

    /// The code in the object itself and in its modules. The code of its libraries is left out.
    pub fn shaders(&self) -> impl Iterator<Item = Code> {
        self.code.iter().copied().chain(self.uses.iter().filter_map(|it| it.module()))
    }
}

impl CreateInfo {
    /// `None` for one that is plainly damaged. Other damage shows in [`Object::is_damaged`].
    pub fn resolve(self, lookup: Lookup) -> Option<Arc<Object>> {
        match self {
            Self::Whole(info) => Object::without_unpacking(info, lookup),
            Self::Digest(digest) => Some(digest.resolve(lookup)),
        }
    }
}

/// Each object after those that it uses, without any that is in `seen`.
pub fn with_all_they_use<'a>(
    objects: impl IntoIterator<Item = &'a Arc<Object>>,
    seen: &mut HashSet<Handle>,
) -> Vec<&'a Arc<Object>> {
    let mut all = Vec::new();
    for object in objects {
        if seen.insert(object.key) {
            all.extend(with_all_they_use(&object.uses[..], seen));
            all.push(object);
        }
    }
    all
}

/// A call that needs nothing else but its code. In a file, its objects are their keys.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WholeCall<T = Arc<Object>> {
    pub command: Command,
    /// Each create info of the call has one object.
    pub objects: Vec<T>,
}

impl WholeCall<Handle> {
    pub fn look_up(&self, objects: &HashMap<Handle, Arc<Object>>) -> Option<WholeCall> {
        let objects = self.objects.iter().map(|key| objects.get(key).cloned()).collect::<Option<_>>()?;
        Some(WholeCall { command: self.command, objects })
    }
}

impl WholeCall {
    pub fn keys(&self) -> WholeCall<Handle> {
        WholeCall { command: self.command, objects: self.objects.iter().map(|it| it.key).collect() }
    }

    pub fn resolved(&self) -> ResolvedCall {
        let pipelines = self.objects.iter().map(|it| it.pipeline().cloned().unwrap_or_default());
        match self.objects.first().and_then(|it| it.module()) {
            Some(code) => ResolvedCall::Module(code),
            None => ResolvedCall::Pipelines(pipelines.collect()),
        }
    }

    /// The calls that made its libraries, and then itself.
    pub fn resolved_with_libraries(&self) -> Vec<ResolvedCall> {
        let used = with_all_they_use(self.objects.iter().flat_map(|it| &it.uses), &mut HashSet::new());
        let libraries =
            used.into_iter().filter_map(|it| Some(ResolvedCall::Pipelines(vec![it.pipeline()?.clone()])));
        libraries.chain([self.resolved()]).collect()
    }

    /// The same call with other code in the place of one shader's. `change` gets each of its structures.
    pub fn with_code(
        &self,
        old: ShaderHash,
        new: BorrowedCode,
        mut change: impl FnMut(&mut Structure),
    ) -> Option<Self> {
        self.changed(|structure| {
            if structure.definition.has("pCode") && structure.code().is_some_and(|it| it.hash == old) {
                structure.set_code(new);
            }
            change(structure);
        })
    }

    /// A copy in which `change` has had each structure. `None` where only a digest was recorded.
    pub fn changed(&self, mut change: impl FnMut(&mut Structure)) -> Option<Self> {
        let mut made = HashMap::new();
        for object in with_all_they_use(&self.objects, &mut HashSet::new()) {
            let mut info = object.structure()?;
            info.change_each(&mut change);
            made.insert(object.key, Object::new(info, &mut |_, key| made.get(&key).cloned()));
        }
        self.keys().look_up(&made)
    }

    pub fn all_code(&self) -> impl Iterator<Item = Code> {
        with_all_they_use(&self.objects, &mut HashSet::new())
            .into_iter()
            .flat_map(|it| it.code.iter().copied())
    }

    /// Copies the call with only the create infos at the wanted places.
    pub fn only(&self, is_wanted: impl Fn(usize) -> bool) -> Self {
        let wanted = self.objects.iter().enumerate().filter(|it| is_wanted(it.0));
        Self { command: self.command, objects: wanted.map(|it| it.1.clone()).collect() }
    }
}
