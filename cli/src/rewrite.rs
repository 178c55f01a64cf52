//! `spvguard rewrite`.

use spvguard_calls::device::Feature;
use spvguard_calls::rewrites::{Rewrite, Rewrites};
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::channel;

use spirv::Module;
use spvguard_calls::Shaders;
use spvguard_calls::pipeline::Flags;
use spvguard_calls::sanitizer::{Kind, Order, Outcome};
use spvguard_calls::{
    BorrowedCode, Code, DeviceSetup, ResolvedCall, ResolvedPipeline, ResolvedStage, Route, Stage, StageCode,
    in_memory,
};
use spvguard_check::Severity;
use spvguard_check::diagnostic::render;
use spvguard_check::stage::stage_of;
use spvguard_check::targets::default_device;
use spvguard_checker::internal::{CheckedCall, Engine, Request};

use crate::{Result, at, files, offline, say};

#[derive(clap::Args)]
#[command(after_help = "The rewrites, which `run --rewrite` and `bisect` take too:
  zero-init            variables and undefined values start as 0
  clamp-indexes        no access leaves its array
  bound-loops          no loop runs for ever
  finite-outputs       a NaN or an infinity becomes 0 on its way out
  non-uniform          each dynamic index of descriptors is marked NonUniform
  precise              no arithmetic is fused or reordered
  invariant-position   Position is Invariant
  full-precision       nothing has RelaxedPrecision
  inline               calls are inlined, and debug info goes
  driver-workarounds   known bugs of the driver are avoided; here, those of --device
  tint                 a fragment shader's pixels turn magenta
  hide                 the shader draws or writes nothing

Here alone there is also sanitize: every check, or those that SPVGUARD_SANITIZE names. Its result is for reading,
since only the layer can give it the address that it reports to.")]
pub struct Arguments {
    /// A module, or its text as .spvasm
    input: PathBuf,
    /// Rewrites, with commas
    #[arg(long, value_name = "NAME", required = true, value_delimiter = ',', value_parser = rewrite_or_sanitize)]
    with: Vec<Wish>,
    /// The GPU that the result is for: a name from `spvguard targets`, or a profile [default: one that has everything]
    #[arg(long, value_name = "GPU")]
    device: Option<String>,
    /// The module to write, or its text where the name ends in .spvasm. It must not exist yet
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The entry point to keep [default: the first]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
}

/// `None` stands for the sanitizer.
type Wish = Option<Rewrite>;

fn rewrite_or_sanitize(word: &str) -> std::result::Result<Wish, String> {
    match word.trim().eq_ignore_ascii_case("sanitize") {
        true => Ok(None),
        false => Rewrite::named(word).map(Some).map_err(|why| why + ", sanitize"),
    }
}

pub fn rewrite(Arguments { input, with, device, out, entry }: &Arguments) -> Result<()> {
    if files::has_content(out) {
        return Err(at(out)("it exists already; remove it, or give another name").into());
    }
    let is_text = |path: &PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("spvasm"));
    let bytes = if is_text(input) {
        offline::assemble(input, "vulkan1.3").map_err(at(input))?
    } else {
        fs::read(input).map_err(at(input))?
    };
    let settings = offline::settings();
    let mut options = settings.sanitize.clone();
    if !with.contains(&None) {
        options.kinds.clear();
    } else if options.kinds.is_empty() {
        options.kinds.extend(Kind::named("all")?);
    }
    let rewrites = Rewrites(with.iter().flatten().map(|it| (*it, Shaders::default())).collect());
    let mut engine = offline::start_engine(&settings.tools)?;
    let profile = match device {
        Some(name) => spvguard_calls::Target::find_device(name, &[], |file| file.into())
            .map_err(|why| format!("--device {name}: {why}"))?
            .to_profile(),
        None => {
            // Robust access would spare some checks.
            let mut device = default_device();
            device.features.retain(|it| !Feature::ROBUST_ACCESS.contains(it));
            device.to_profile()
        }
    };
    engine.add_device(1, DeviceSetup { profile, policy: settings.policy, ..DeviceSetup::default() });
    let order = Order { options, rewrites, ..Order::default() };
    let words = change(&mut engine, &bytes, entry.as_deref(), &order).map_err(at(input))?;
    let content = match is_text(out) {
        true => offline::disassembly(&words, &engine).into(),
        false => spirv::bytes(&words),
    };
    files::write(out, |file| Ok(file.write_all(&content)?))
}

fn change(engine: &mut Engine, bytes: &[u8], entry: Option<&str>, order: &Order) -> Result<Vec<u32>> {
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
    engine.change(&call, order, move |it| _ = deliver.send(it));
    match outcomes.recv()?.concat().pop() {
        Some(Outcome::Made(code)) => {
            code.gaps.iter().chain(&code.not_rewritten).for_each(say);
            let count = |words| Module::read(words).entry_points().count();
            if code.words == words {
                say("nothing in it is to be changed, so it is written as it was");
            } else if count(&code.words) < count(&words) {
                say("only one entry point is kept; --entry chooses it");
            }
            Ok(code.words)
        }
        Some(Outcome::Unchanged(why)) => Err(format!("it is not changed, since {why}").into()),
        _ => unreachable!("one stage was asked for, and none was left out"),
    }
}
