//! The commands with which SPIRV-Tools' own programs show a finding again.

use spirv::Module;
use spvguard_calls::Stage;
use spvguard_calls::text::Printable;
use spvguard_check::stage::value_in;
use spvguard_check::validator::Options;

pub fn validate(purpose: &str, file: &str, options: &Options) -> String {
    format!("{purpose}, in the run folder:\n{}", spirv_val(options, file))
}

pub fn validate_specialized(
    purpose: &str,
    file: &str,
    options: &Options,
    code: &[u8],
    stage: &Stage,
) -> String {
    let (words, entries) = (spirv::words(code), stage.specialization.by_constant_id());
    let module = Module::read(&words);
    let values = module.spec_constants().filter_map(|constant| {
        let bits = value_in(&constant, entries.get(&constant.constant_id)?)?;
        Some(format!("{}:{}", constant.constant_id, constant.show(bits)))
    });
    let values = values.collect::<Vec<_>>().join(" ");
    let passes = "--freeze-spec-const --fold-spec-const-op-composite";
    let fold =
        format!("spirv-opt --skip-validation --set-spec-const-default-value '{values}' {passes} {file} -o -");
    format!("{purpose}, in the run folder:\n{fold} | {}", spirv_val(options, "-"))
}

fn spirv_val(options: &Options, input: &str) -> String {
    let arguments = options.arguments();
    let words = ["spirv-val"].into_iter().chain(arguments.iter().map(String::as_str)).chain([input]);
    Printable(shlex::try_join(words).unwrap_or_default()).to_string()
}
