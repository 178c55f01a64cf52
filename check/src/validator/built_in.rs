//! The binding to the SPIRV-Tools that is linked in. Any call here can crash or hang on bad input.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use spirv_tools::TargetEnv;
use spirv_tools_sys::assembler::{self, DisassembleOptions};
use spirv_tools_sys::diagnostics::{Diagnostic, MessageLevel, Position, diagnostic_destroy};
use spirv_tools_sys::opt::{self, Passes};
use spirv_tools_sys::shared::{Binary, ToolContext, binary_destroy, context_create, context_destroy};
use spirv_tools_sys::val::{self, ValidatorLimits, ValidatorOptions};

use super::options::{LIMITS, SWITCHES};
use super::{Complaint, Options};
use crate::spirv::Module;

// In `libspirv.h`, but not bound by the crate.
unsafe extern "C" {
    fn spvValidatorOptionsSetWorkgroupScalarBlockLayout(options: *mut ValidatorOptions, on: bool);
    fn spvValidatorOptionsSetAllowLocalSizeId(options: *mut ValidatorOptions, on: bool);
    fn spvValidatorOptionsSetAllowOffsetTextureOperand(options: *mut ValidatorOptions, on: bool);
    fn spvValidatorOptionsSetAllowVulkan32BitBitwise(options: *mut ValidatorOptions, on: bool);
    fn spvValidatorOptionsSetFriendlyNames(options: *mut ValidatorOptions, on: bool);
}

/// In the order of `SWITCHES`.
const SWITCH_SETTERS: [unsafe extern "C" fn(*mut ValidatorOptions, bool); SWITCHES.len()] = [
    val::validator_options_set_relax_block_layout,
    val::validator_options_set_uniform_buffer_standard_layout,
    val::validator_options_set_scalar_block_layout,
    spvValidatorOptionsSetWorkgroupScalarBlockLayout,
    spvValidatorOptionsSetAllowLocalSizeId,
    spvValidatorOptionsSetAllowOffsetTextureOperand,
    spvValidatorOptionsSetAllowVulkan32BitBitwise,
    val::validator_options_set_skip_block_layout,
    val::validator_options_set_relax_store_struct,
    val::validator_options_set_relax_logical_pointer,
    val::validator_options_set_before_legalization,
];

/// In the order of `LIMITS`.
const LIMIT_KINDS: [ValidatorLimits; LIMITS.len()] = [
    ValidatorLimits::StructMembers,
    ValidatorLimits::StructDepth,
    ValidatorLimits::LocalVariables,
    ValidatorLimits::GlobalVariables,
    ValidatorLimits::SwitchBranches,
    ValidatorLimits::FunctionArgs,
    ValidatorLimits::ControlFlowNestingDepth,
    ValidatorLimits::AccessChainIndexes,
    ValidatorLimits::IdBound,
];

struct Context(*mut ToolContext);

impl Context {
    fn new(target: TargetEnv) -> Self {
        // SAFETY: takes no pointer, and gives a context for every target that we name.
        Self(unsafe { context_create(target) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and this is its last use.
        unsafe { context_destroy(self.0) }
    }
}

fn target_env(options: &Options) -> TargetEnv {
    options.target_env.parse().unwrap_or(TargetEnv::Vulkan_1_4)
}

pub fn validate(words: &[u32], options: &Options) -> Option<Complaint> {
    // Names take a second pass over the module, which only a faulty one needs.
    validate_once(words, options, false).and_then(|_| validate_once(words, options, true))
}

fn validate_once(words: &[u32], options: &Options, with_names: bool) -> Option<Complaint> {
    let context = Context::new(target_env(options));
    let binary = Binary { code: words.as_ptr(), size: words.len() };
    let mut diagnostic: *mut Diagnostic = ptr::null_mut();
    // SAFETY: `raw` is live from its creation to its destruction, and `binary` borrows `words`.
    let result = unsafe {
        let raw = val::validator_options_create();
        spvValidatorOptionsSetFriendlyNames(raw, with_names);
        for ((name, _), set) in SWITCHES.iter().zip(SWITCH_SETTERS) {
            if options.switches.contains(*name) {
                set(raw, true);
            }
        }
        for (name, kind) in LIMITS.iter().zip(LIMIT_KINDS) {
            if let Some(limit) = options.limits.get(*name) {
                val::validator_options_set_limit(raw, kind, *limit);
            }
        }
        let result = val::validate_with_options(context.0, raw, &binary, &mut diagnostic);
        val::validator_options_destroy(raw);
        result
    };
    // SAFETY: the diagnostic is null or ours, with a C string as its text. It is destroyed last.
    let complaint = unsafe {
        let read =
            |it: &Diagnostic| Complaint::new(&CStr::from_ptr(it.error).to_string_lossy(), it.position.index);
        let complaint = diagnostic.as_ref().map(read);
        diagnostic_destroy(diagnostic);
        complaint
    };
    // A valid module may leave a warning behind.
    ((result as i32) < 0).then(|| complaint.unwrap_or_else(|| Complaint::new(&result.to_string(), 0)))
}

/// Freezes and folds the constants of a valid module, then validates the outcome. The optimizer
/// must never be given an invalid one.
pub fn validate_frozen(words: &[u32], options: &Options) -> Result<Option<Complaint>, &'static str> {
    let frozen = freeze(words, target_env(options)).ok_or("the optimizer could not fold its constants")?;
    Ok(validate(&frozen, options).map(|complaint| {
        // Folding moves instructions, but keeps their ids.
        let id =
            complaint.instruction.and_then(|index| Module::read(&frozen).instructions.get(index)?.result());
        Complaint {
            instruction: id.and_then(|id| Some(Module::read(words).definition(id)?.index)),
            ..complaint
        }
    }))
}

fn freeze(words: &[u32], target: TargetEnv) -> Option<Vec<u32>> {
    extern "C" fn ignore(
        _: MessageLevel,
        _: *const c_char,
        _: *const Position,
        _: *const c_char,
        _: *mut c_void,
    ) {
    }

    let mut binary = ptr::null_mut();
    // SAFETY: the words outlive the call. Each object is ours or null, and is destroyed after its last use.
    unsafe {
        let (optimizer, settings) = (opt::optimizer_create(target), opt::optimizer_options_create());
        // It would validate with other options than the device's.
        opt::optimizer_options_run_validator(settings, false);
        opt::optimizer_register_pass(optimizer, Passes::FreezeSpecConstantValue);
        opt::optimizer_register_pass(optimizer, Passes::FoldSpecConstantOpAndComposite);
        opt::optimizer_run(
            optimizer,
            words.as_ptr(),
            words.len(),
            &mut binary,
            ignore,
            ptr::null_mut(),
            settings,
        );
        let frozen =
            binary.as_ref().map(|binary| std::slice::from_raw_parts(binary.code, binary.size).to_vec());
        binary_destroy(binary);
        opt::optimizer_options_destroy(settings);
        opt::optimizer_destroy(optimizer);
        frozen
    }
}

/// `None` where SPIRV-Tools cannot parse the module.
pub fn disassemble(words: &[u32]) -> Option<String> {
    // With comments or nested indents the disassembler crashes on broken modules.
    let style = DisassembleOptions::Indent as u32 | DisassembleOptions::FriendlyNames as u32;
    let context = Context::new(TargetEnv::Universal_1_6);
    let (mut text, mut diagnostic) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the words outlive the call. What it gives back is null or ours, and is destroyed last.
    unsafe {
        assembler::disassemble(context.0, words.as_ptr(), words.len(), style, &mut text, &mut diagnostic);
        let bytes = text.as_ref().map(|text| std::slice::from_raw_parts(text.data.cast(), text.length));
        let listing = bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        assembler::text_destroy(text);
        diagnostic_destroy(diagnostic);
        listing
    }
}
