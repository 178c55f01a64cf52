//! `spvguard rewrite`.

use spvguard_calls::device::Feature;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::channel;

use spirv::Module;
use spvguard_calls::pipeline::Flags;
use spvguard_calls::sanitizer::{Kind, Options, Order, Outcome};
use spvguard_calls::{
    BorrowedCode, Code, DeviceSetup, ResolvedCall, ResolvedPipeline, ResolvedStage, Route, Stage, StageCode,
    in_memory,
};
use spvguard_check::Severity;
use spvguard_check::diagnostic::render;
use spvguard_check::stage::stage_of;
use spvguard_check::targets::default_device;
use spvguard_checker::internal::{CheckedCall, Engine, Isolation, Request};

use crate::{Result, at, files, offline, say};

#[derive(clap::Args)]
#[command(
    after_help = "The result is for reading. Only the layer can give it the address that it reports to."
)]
pub struct Arguments {
    /// A module, or its text as .spvasm
    input: PathBuf,
    /// sanitize: put in every check, or those that SPVGUARD_SANITIZE names
    #[arg(long, value_name = "NAME", value_parser = ["sanitize"], ignore_case = true)]
    with: String,
    /// The module to write, or its text where the name ends in .spvasm. It must not exist yet
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The entry point to keep [default: the first]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
}

pub fn rewrite(Arguments { input, out, entry, .. }: &Arguments) -> Result<()> {
    if files::has_content(out) {
        return Err(at(out)("it exists already; remove it, or give another name").into());
    }
    let is_text = |path: &PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("spvasm"));
    let bytes = if is_text(input) {
        offline::assemble(input, "vulkan1.3")?
    } else {
        fs::read(input).map_err(at(input))?
    };
    let settings = offline::settings();
    let mut options = settings.sanitize.clone();
    if options.kinds.is_empty() {
        options.kinds.extend(Kind::named("all")?);
    }
    let mut engine = offline::start_engine(&settings.tools)?;
    // Robust access would spare some checks.
    let mut device = default_device();
    device.features.retain(|it| !Feature::ROBUST_ACCESS.contains(it));
    engine.add_device(
        1,
        DeviceSetup { profile: device.to_profile(), policy: settings.policy, ..DeviceSetup::default() },
    );
    let words = sanitize(&mut engine, &bytes, entry.as_deref(), options).map_err(at(input))?;
    let content = match is_text(out) {
        true => engine.assembler(Isolation::OwnWorkers).disassemble(&Module::read(&words)).text().into(),
        false => spirv::bytes(&words),
    };
    files::write(out, |file| Ok(file.write_all(&content)?))
}

fn sanitize(engine: &mut Engine, bytes: &[u8], entry: Option<&str>, options: Options) -> Result<Vec<u32>> {
    let (code, words) = (BorrowedCode::new(bytes), spirv::words(bytes));
    let found = Module::read(&words).entry_points().find(|it| entry.is_none_or(|name| name == it.name));
    let found = found.ok_or(entry.map_or("it is no module with an entry point".into(), |name| {
        format!("it has no entry point \"{name}\"")
    }))?;
    let mut stage = Stage { kind: stage_of(found.model), entry: Some(found.name), ..Stage::default() };
    stage.supply.module = true;
    let (named, store) = (Code { hash: code.hash, flaw: None }, in_memory([code]));
    engine.submit(
        Request::Described(1, &ResolvedCall::WithoutPipeline(named, vec![(Route::Alone, stage.clone())])),
        &store,
    );
    if let Some(error) = engine.wait_for_findings().iter().find(|it| it.severity == Severity::Error) {
        return Err(format!("only a valid shader can be rewritten: {}", render::headline(error)).into());
    }
    let stages =
        vec![ResolvedStage::new(Route::Alone, StageCode::Inline(named), stage.into(), Flags::default())];
    let (pipelines, (deliver, outcomes)) =
        ([ResolvedPipeline { stages, ..ResolvedPipeline::default() }.into()], channel());
    let call = CheckedCall { device: 1, pipelines: &pipelines, code: &store, has_error: &|_| false };
    engine.sanitize(&call, &Order { options, only: Default::default(), obstacles: Vec::new() }, move |it| {
        _ = deliver.send(it)
    });
    match outcomes.recv()?.concat().pop() {
        Some(Outcome::Sanitized(sanitized)) => {
            sanitized.gaps.iter().for_each(say);
            Ok(sanitized.words)
        }
        Some(Outcome::Unchanged(why)) => Err(format!("it is not sanitized, since {why}").into()),
        _ => unreachable!("one stage was asked for, and none was left out"),
    }
}
