//! Fits a recorded call to another GPU, apart from its shaders, which are the checker's to judge.
//!
//! Only what the recorded device had and this GPU lacks is in the way. A call that was wrong for its own device
//! reaches the driver as wrong as it was.

mod adapt;
mod features;
mod limits;
mod needs;

use std::collections::HashSet;

use spvguard_calls::model::Structure;
use spvguard_calls::model::structures::*;
use spvguard_calls::{Device, Object, ObjectKind, StageCode, WholeCall, with_all_they_use};

use crate::Result;

/// The call as `device` can take it. Fails with the reason that it cannot.
pub fn fit(call: &WholeCall, recorded: &Device, device: &Device) -> Result<WholeCall> {
    objects(call).find_map(gap).map_or(Ok(()), Err)?;
    let call = call.changed(|part| adapt::adapt(part, recorded, device)).ok_or("it is damaged")?;
    let is_in_the_way = |need: &needs::Need| need.is_met_by(recorded) && !need.is_met_by(device);
    let obstacle = find_in_structures(&call, &|part| {
        let lack = needs::of(part).into_iter().find(is_in_the_way).map(|it| format!("this GPU lacks {it}"));
        lack.or_else(|| limits::passed_by_structure(part, device))
    });
    let in_layout = |object: &Object| limits::passed_by_layout(object.pipeline()?.layout.as_ref()?, device);
    obstacle.or_else(|| objects(&call).find_map(in_layout)).map_or(Ok(call), Err)
}

/// Something that the call needs, and that its own device did not have enabled.
pub fn not_enabled(call: &WholeCall, recorded: &Device) -> Option<String> {
    find_in_structures(call, &|part| {
        Some(needs::of(part).into_iter().find(|it| !it.is_met_by(recorded))?.to_string())
    })
}

/// Whether a chained structure only names, watches or checks, and so changes nothing that is compiled.
pub(crate) fn has_no_bearing(chained: &Structure) -> bool {
    let kinds = [
        &VkDebugUtilsObjectNameInfoEXT,
        &VkValidationFeaturesEXT,
        &VkShaderModuleValidationCacheCreateInfoEXT,
        &VkPipelineBinaryInfoKHR,
    ];
    chained.definition.is_opaque() || kinds.contains(&chained.definition)
}

fn objects(call: &WholeCall) -> impl Iterator<Item = &Object> {
    with_all_they_use(&call.objects, &mut HashSet::new()).into_iter().map(|it| &**it)
}

fn find_in_structures(call: &WholeCall, look: &dyn Fn(&Structure) -> Option<String>) -> Option<String> {
    fn find(part: &Structure, look: &dyn Fn(&Structure) -> Option<String>) -> Option<String> {
        look(part).or_else(|| part.children().filter(|it| !has_no_bearing(it)).find_map(|it| find(it, look)))
    }
    objects(call).find_map(|object| find(&object.structure()?, look))
}

/// What the recording lacks.
fn gap(object: &Object) -> Option<String> {
    let Some(info) = object.structure() else { return Some("only a digest of it was recorded".into()) };
    let mut stages = object.pipeline().into_iter().flat_map(|it| &it.stages);
    let without_code = stages.find_map(|it| match it.code {
        StageCode::Identifier => Some("only a module identifier"),
        StageCode::Binary => Some("only a binary"),
        StageCode::UnknownModule | StageCode::Missing => Some("no code that was recorded"),
        StageCode::Inline(_) | StageCode::OfModule(_) => None,
    });
    let missing = object.missing.iter().find(|it| **it != ObjectKind::Other);
    let has_flaw = object.code.iter().any(|it| it.flaw.is_some());
    (without_code.map(|what| format!("a stage has {what}")))
        .or(missing.map(|kind| format!("a {kind:?} that it uses was not recorded")))
        .or(info.unknown_anywhere().map(|kind| format!("it has a structure of the unknown type {kind}")))
        .or(has_flaw.then(|| "the pointer to its code, or the size, was faulty".into()))
}
