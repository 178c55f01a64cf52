//! Ray flags and hit kinds, where they are constants.

use super::{EntryView, Findings, Fix, PipelineView, Rule, rules};
use spirv::{Instruction, Kind, Op, RayFlags as Flag};

const KEEP_ONE: Fix = Fix::Change("keep one of these flags");
const DO_NOT_TRACE: Fix = Fix::Change("drop the ray's flag or the pipeline's: together they skip everything");
const ALLOW_MOTION: Fix = Fix::Change("set the pipeline's ALLOW_MOTION flag");

rules! {
    TRACE_SKIPS: ["RuntimeSpirv-OpTraceRayKHR-06552"], "A ray skips both triangles and boxes.", KEEP_ONE;
    TRACE_FACES: ["RuntimeSpirv-OpTraceRayKHR-06892"], "A ray has two flags for skipping or culling triangles.", KEEP_ONE;
    TRACE_OPACITY: ["RuntimeSpirv-OpTraceRayKHR-06893"], "A ray has two flags for opacity.", KEEP_ONE;
    QUERY_SKIPS: ["RuntimeSpirv-OpRayQueryInitializeKHR-06889"], "A ray query skips both triangles and boxes.", KEEP_ONE;
    QUERY_FACES: ["RuntimeSpirv-OpRayQueryInitializeKHR-06890"], "A ray query has two flags for skipping or culling triangles.", KEEP_ONE;
    QUERY_OPACITY: ["RuntimeSpirv-OpRayQueryInitializeKHR-06891"], "A ray query has two flags for opacity.", KEEP_ONE;
    OBJECT_SKIPS: ["RuntimeSpirv-OpHitObjectTraceRayEXT-11883"], "A hit object's ray skips both triangles and boxes.", KEEP_ONE;
    OBJECT_FACES: ["RuntimeSpirv-OpHitObjectTraceRayEXT-11884"], "A hit object's ray has two flags for skipping or culling triangles.", KEEP_ONE;
    OBJECT_OPACITY: ["RuntimeSpirv-OpHitObjectTraceRayEXT-11885"], "A hit object's ray has two flags for opacity.", KEEP_ONE;
    TRACE_TRIANGLES: ["RuntimeSpirv-OpTraceRayKHR-06553"], "A ray skips triangles in a pipeline that skips boxes.", DO_NOT_TRACE;
    TRACE_BOXES: ["RuntimeSpirv-OpTraceRayKHR-06554"], "A ray skips boxes in a pipeline that skips triangles.", DO_NOT_TRACE;
    OBJECT_TRIANGLES: ["RuntimeSpirv-OpHitObjectTraceRayEXT-11886"], "A hit object's ray skips triangles in a pipeline that skips boxes.", DO_NOT_TRACE;
    OBJECT_BOXES: ["RuntimeSpirv-OpHitObjectTraceRayEXT-11887"], "A hit object's ray skips boxes in a pipeline that skips triangles.", DO_NOT_TRACE;
    NV_SKIPS: ["RuntimeSpirv-OpHitObjectTraceRayNV-07712"], "An NV hit object's ray skips both triangles and boxes.", KEEP_ONE;
    NV_FACES: ["RuntimeSpirv-OpHitObjectTraceRayNV-07713"], "An NV hit object's ray has two flags for skipping or culling triangles.", KEEP_ONE;
    NV_OPACITY: ["RuntimeSpirv-OpHitObjectTraceRayNV-07714"], "An NV hit object's ray has two flags for opacity.", KEEP_ONE;
    NV_TRIANGLES: ["RuntimeSpirv-OpHitObjectTraceRayNV-07715"], "An NV hit object's ray skips triangles in a pipeline that skips boxes.", DO_NOT_TRACE;
    NV_BOXES: ["RuntimeSpirv-OpHitObjectTraceRayNV-07716"], "An NV hit object's ray skips boxes in a pipeline that skips triangles.", DO_NOT_TRACE;
    TRACE_MOTION: ["RuntimeSpirv-OpTraceRayMotionNV-06367"], "A ray has a time, in a pipeline that does not allow motion.", ALLOW_MOTION;
    OBJECT_MOTION: ["RuntimeSpirv-OpHitObjectTraceRayMotionEXT-11877"], "A hit object's ray has a time, in a pipeline that does not allow motion.", ALLOW_MOTION;
    NV_MOTION: ["RuntimeSpirv-OpHitObjectTraceRayMotionNV-07711"], "An NV hit object's ray has a time, in a pipeline that does not allow motion.", ALLOW_MOTION;
    HIT_KIND: ["RuntimeSpirv-OpReportIntersectionKHR-06998"], "A reported hit kind is above 127.", "number your kinds from 0 to 127";
}

/// A ray may have one flag of each set.
const EXCLUSIVE: [u32; 3] = [
    Flag::SkipTrianglesKHR.0 | Flag::SkipAABBsKHR.0,
    Flag::SkipTrianglesKHR.0 | Flag::CullBackFacingTrianglesKHR.0 | Flag::CullFrontFacingTrianglesKHR.0,
    Flag::OpaqueKHR.0 | Flag::NoOpaqueKHR.0 | Flag::CullOpaqueKHR.0 | Flag::CullNoOpaqueKHR.0,
];

const WITH_MOTION: [Op; 2] = [Op::HitObjectTraceRayMotionEXT, Op::HitObjectTraceMotionReorderExecuteEXT];
const WITH_OBJECT: [Op; 4] =
    [Op::HitObjectTraceRayEXT, Op::HitObjectTraceReorderExecuteEXT, WITH_MOTION[0], WITH_MOTION[1]];

struct Tracer {
    ops: &'static [Op],
    flags_at: usize,
    /// In the order of `EXCLUSIVE`.
    exclusive: [Rule; 3],
    /// For a ray that skips triangles, and one that skips boxes.
    against_pipeline: &'static [Rule],
}

const TRACERS: [Tracer; 4] = [
    Tracer {
        ops: &[Op::TraceRayKHR],
        flags_at: 1,
        exclusive: [TRACE_SKIPS, TRACE_FACES, TRACE_OPACITY],
        against_pipeline: &[TRACE_TRIANGLES, TRACE_BOXES],
    },
    Tracer {
        ops: &[Op::RayQueryInitializeKHR],
        flags_at: 2,
        exclusive: [QUERY_SKIPS, QUERY_FACES, QUERY_OPACITY],
        against_pipeline: &[],
    },
    Tracer {
        ops: &WITH_OBJECT,
        flags_at: 2,
        exclusive: [OBJECT_SKIPS, OBJECT_FACES, OBJECT_OPACITY],
        against_pipeline: &[OBJECT_TRIANGLES, OBJECT_BOXES],
    },
    Tracer {
        ops: &[Op::HitObjectTraceRayNV, Op::HitObjectTraceRayMotionNV],
        flags_at: 2,
        exclusive: [NV_SKIPS, NV_FACES, NV_OPACITY],
        against_pipeline: &[NV_TRIANGLES, NV_BOXES],
    },
];

const MOTIONS: [(&[Op], Rule); 3] = [
    (&[Op::TraceRayMotionNV], TRACE_MOTION),
    (&WITH_MOTION, OBJECT_MOTION),
    (&[Op::HitObjectTraceRayMotionNV], NV_MOTION),
];

/// Whether the invocations may be regrouped at this instruction.
pub(super) fn is_repack(op: Op) -> bool {
    const OTHERS: [Op; 5] = [
        Op::TraceRayKHR,
        Op::TraceRayMotionNV,
        Op::ReportIntersectionKHR,
        Op::ExecuteCallableKHR,
        Op::HitObjectReorderExecuteShaderEXT,
    ];
    OTHERS.contains(&op) || WITH_OBJECT.contains(&op) || op.reorders_threads()
}

fn rays<'a>(view: &EntryView<'a, '_>) -> impl Iterator<Item = (Instruction<'a>, &'static Tracer, u32)> {
    view.instructions().filter_map(|instruction| {
        let tracer = TRACERS.iter().find(|it| it.ops.contains(&instruction.op))?;
        Some((instruction, tracer, view.constant_at(instruction, tracer.flags_at)? as u32))
    })
}

pub(super) fn check_entry(view: &EntryView, findings: &mut Findings) {
    for (instruction, tracer, flags) in rays(view) {
        for (set, rule) in
            EXCLUSIVE.iter().zip(&tracer.exclusive).filter(|it| (flags & it.0).count_ones() > 1)
        {
            let names: Vec<_> = Kind::RayFlags.enumerants(flags & set).map(|it| it.name).collect();
            findings
                .add(rule, format!("the ray flags {} exclude each other", names.join(" and ")))
                .at(instruction);
        }
    }
    for report in view.all(Op::ReportIntersectionKHR) {
        if let Some(kind @ 128..) = view.constant_at(report, 3) {
            findings.add(&HIT_KIND, format!("the hit kind is {kind}; the highest is 127")).at(report);
        }
    }
}

pub(super) fn check_pipeline(view: &PipelineView, findings: &mut Findings) {
    let pipeline = view.context.flags;
    let clashes =
        [(Flag::SkipTrianglesKHR, pipeline.skips_boxes), (Flag::SkipAABBsKHR, pipeline.skips_triangles)];
    for (instruction, tracer, flags) in rays(view) {
        for ((flag, _), rule) in
            clashes.iter().zip(tracer.against_pipeline).filter(|(clash, _)| clash.1 && flags & clash.0.0 != 0)
        {
            findings
                .add(rule, format!("the ray has {flag}, and the pipeline skips the other kind of geometry"))
                .at(instruction);
        }
    }
    for trace in view.instructions().filter(|_| !pipeline.allows_motion) {
        if let Some((_, rule)) = MOTIONS.iter().find(|row| row.0.contains(&trace.op)) {
            findings.add(rule, format!("Op{} needs a pipeline that allows motion", trace.op)).at(trace);
        }
    }
}
