//! The C API of SPIRV-Tools, linked in or loaded from a shared library.
//! Any call here can crash or hang on bad input.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::{ptr, slice};

// It compiles and links the built-in release.
use spvguard_spirv_tools as _;

use super::options::{DESCRIPTOR_LAYOUTS, LIMITS, SWITCHES};
use super::{Complaint, Options, Response, Version};

/// A context, an optimizer, or a set of options.
type Handle = *mut c_void;
type Consumer = extern "C" fn(c_int, *const c_char, *const c_void, *const c_char);
type SwitchSetter = unsafe extern "C" fn(Handle, bool);
type LayoutSetter = unsafe extern "C" fn(Handle, u32, u32);

/// `spv_binary_t` and `spv_text_t`.
#[repr(C)]
struct Array<T> {
    items: *const T,
    count: usize,
}

/// The start of `spv_diagnostic_t`.
#[repr(C)]
struct Diagnostic {
    line: usize,
    column: usize,
    index: usize,
    error: *const c_char,
}

/// Declares a table of functions from `libspirv.h`, and the two ways to fill it.
macro_rules! functions {
    ($table:ident { $(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)* }) => {
        #[allow(non_snake_case)]
        struct $table { $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)* }

        impl $table {
            const BUILT_IN: Self = {
                unsafe extern "C" { $(fn $name($(_: $argument),*) $(-> $result)?;)* }
                Self { $($name,)* }
            };

            fn find_in(library: &'static libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: these are the types that `libspirv.h` gives the names, and the library stays loaded.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}

functions!(Core {
    fn spvSoftwareVersionDetailsString() -> *const c_char;
    fn spvParseTargetEnv(*const c_char, *mut c_int) -> bool;
    fn spvContextCreate(c_int) -> Handle;
    fn spvContextDestroy(Handle);
    fn spvValidatorOptionsCreate() -> Handle;
    fn spvValidatorOptionsDestroy(Handle);
    fn spvValidatorOptionsSetFriendlyNames(Handle, bool);
    fn spvValidatorOptionsSetUniversalLimit(Handle, c_int, u32);
    fn spvValidateWithOptions(Handle, Handle, *const Array<u32>, *mut *mut Diagnostic) -> c_int;
    fn spvDiagnosticDestroy(*mut Diagnostic);
    fn spvBinaryToText(Handle, *const u32, usize, u32, *mut *mut Array<u8>, *mut *mut Diagnostic) -> c_int;
    fn spvTextDestroy(*mut Array<u8>);
    fn spvTextToBinaryWithOptions(Handle, *const u8, usize, u32, *mut *mut Array<u32>, *mut *mut Diagnostic) -> c_int;
    fn spvBinaryDestroy(*mut Array<u32>);
});

functions!(Optimizer {
    fn spvOptimizerCreate(c_int) -> Handle;
    fn spvOptimizerDestroy(Handle);
    fn spvOptimizerSetMessageConsumer(Handle, Consumer);
    fn spvOptimizerRegisterPassFromFlag(Handle, *const c_char) -> bool;
    fn spvOptimizerOptionsCreate() -> Handle;
    fn spvOptimizerOptionsDestroy(Handle);
    fn spvOptimizerOptionsSetRunValidator(Handle, bool);
    fn spvOptimizerRun(Handle, *const u32, usize, *mut *mut Array<u32>, Handle) -> c_int;
});

/// Declares the setters of `SWITCHES`, in their order. An old library lacks some.
macro_rules! switch_setters {
    ($($name:ident,)*) => {
        unsafe extern "C" { $(fn $name(options: Handle, on: bool);)* }
        const SWITCH_SETTERS: [(&str, SwitchSetter); SWITCHES.len()] = [$((stringify!($name), $name),)*];
    };
}

switch_setters! {
    spvValidatorOptionsSetRelaxBlockLayout,
    spvValidatorOptionsSetUniformBufferStandardLayout,
    spvValidatorOptionsSetScalarBlockLayout,
    spvValidatorOptionsSetWorkgroupScalarBlockLayout,
    spvValidatorOptionsSetAllowLocalSizeId,
    spvValidatorOptionsSetAllowOffsetTextureOperand,
    spvValidatorOptionsSetAllowVulkan32BitBitwise,
    spvValidatorOptionsSetSkipBlockLayout,
    spvValidatorOptionsSetRelaxStoreStruct,
    spvValidatorOptionsSetRelaxLogicalPointer,
    spvValidatorOptionsSetBeforeHlslLegalization,
}

/// In the order of `DESCRIPTOR_LAYOUTS`. The built-in release has none of them.
const LAYOUT_SETTERS: [&str; DESCRIPTOR_LAYOUTS.len()] = [
    "spvValidatorOptionsSetBufferDescriptorLayout",
    "spvValidatorOptionsSetImageDescriptorLayout",
    "spvValidatorOptionsSetSamplerDescriptorLayout",
    "spvValidatorOptionsSetTensorDescriptorLayout",
];

pub struct Library {
    core: Core,
    optimizer: Option<Optimizer>,
    switch_setters: [Option<SwitchSetter>; SWITCHES.len()],
    layout_setters: [Option<LayoutSetter>; DESCRIPTOR_LAYOUTS.len()],
}

impl Library {
    pub fn built_in() -> Self {
        Self {
            core: Core::BUILT_IN,
            optimizer: Some(Optimizer::BUILT_IN),
            switch_setters: SWITCH_SETTERS.map(|it| Some(it.1)),
            layout_setters: Default::default(),
        }
    }

    /// Runs the library's code in this process, where it stays. Its optimizer is a second file beside it.
    pub fn load(path: &Path) -> Result<Self, String> {
        fn open(path: &Path) -> Result<&'static libloading::Library, libloading::Error> {
            // SAFETY: the user installed or named this file as SPIRV-Tools, whose initializers only fill its tables.
            Ok(Box::leak(Box::new(unsafe { libloading::Library::new(path) }?)))
        }
        let load = || {
            let library = open(path)?;
            let optimizer = open(&path.with_file_name(format!("{DLL_PREFIX}SPIRV-Tools-opt{DLL_SUFFIX}")));
            Ok(Self {
                core: Core::find_in(library)?,
                optimizer: optimizer.and_then(Optimizer::find_in).ok(),
                // SAFETY: these are the types that `libspirv.h` gives the names, and the library stays loaded.
                switch_setters: SWITCH_SETTERS.map(|it| Some(*unsafe { library.get(it.0.as_bytes()) }.ok()?)),
                // SAFETY: as above.
                layout_setters: LAYOUT_SETTERS.map(|it| Some(*unsafe { library.get(it.as_bytes()) }.ok()?)),
            })
        };
        load().map_err(|error: libloading::Error| error.to_string())
    }

    pub fn version(&self) -> Option<Version> {
        // SAFETY: it gives a C string that lives as long as the library.
        let details = unsafe { CStr::from_ptr((self.core.spvSoftwareVersionDetailsString)()) };
        Version::find_in(&details.to_string_lossy())
    }

    pub fn has_optimizer(&self) -> bool {
        self.optimizer.is_some()
    }

    pub fn takes_descriptor_layouts(&self) -> bool {
        self.layout_setters.iter().all(Option::is_some)
    }

    /// Fails where the library is too old for the options. Names would take one more pass over every module,
    /// so a complaint lacks them until `Complaint::with_names`.
    pub fn validate(&self, words: &[u32], options: &Options) -> Result<Response, String> {
        let (core, target) = (&self.core, self.target_env(&options.target_env)?);
        let switches =
            SWITCHES.iter().zip(self.switch_setters).filter(|it| options.switches.contains(it.0.0));
        let switches = switches.map(|((name, _), set)| set.ok_or_else(|| format!("it has no {name}")));
        let switches: Vec<_> = switches.collect::<Result<_, _>>()?;
        let binary = Array { items: words.as_ptr(), count: words.len() };
        let mut diagnostic = ptr::null_mut();
        // SAFETY: `binary` borrows `words`. Each object is ours or null, and is destroyed after its last use.
        unsafe {
            let (context, raw) = ((core.spvContextCreate)(target), (core.spvValidatorOptionsCreate)());
            (core.spvValidatorOptionsSetFriendlyNames)(raw, false);
            switches.iter().for_each(|set| set(raw, true));
            for (kind, name) in (0..).zip(LIMITS) {
                if let Some(limit) = options.limits.get(name) {
                    (core.spvValidatorOptionsSetUniversalLimit)(raw, kind, *limit);
                }
            }
            for (set, layout) in self.layout_setters.into_iter().zip(options.descriptor_layouts) {
                if let Some((set, [size, alignment])) = set.zip(layout) {
                    set(raw, size, alignment);
                }
            }
            let result = (core.spvValidateWithOptions)(context, raw, &binary, &mut diagnostic);
            let (text, position) = diagnostic.as_ref().map_or((result.to_string(), 0), |it| {
                (CStr::from_ptr(it.error).to_string_lossy().into(), it.index)
            });
            (core.spvDiagnosticDestroy)(diagnostic);
            (core.spvValidatorOptionsDestroy)(raw);
            (core.spvContextDestroy)(context);
            // A valid module may leave a warning behind. One that ends the validation fails it, as in `spirv-val`.
            Ok(if result != 0 { Complaint::new(&text, position).into() } else { Response::valid(&text) })
        }
    }

    /// Freezes and folds the specialization constants. The optimizer must never be given an invalid module.
    pub fn freeze(&self, words: &[u32], options: &Options) -> Option<Vec<u32>> {
        self.optimize(
            words,
            &options.target_env,
            &[c"--freeze-spec-const", c"--fold-spec-const-op-composite"],
        )
    }

    /// Inlines all calls, and drops names and lines. The module must be valid, and its ids stay as they are.
    pub fn inline(&self, words: &[u32]) -> Option<Vec<u32>> {
        let passes = [
            c"--wrap-opkill",
            c"--eliminate-dead-branches",
            c"--merge-return",
            c"--inline-entry-points-exhaustive",
            c"--eliminate-dead-functions",
            c"--strip-debug",
        ];
        self.optimize(words, "spv1.6", &passes)
    }

    fn optimize(&self, words: &[u32], target_env: &str, passes: &[&CStr]) -> Option<Vec<u32>> {
        extern "C" fn ignore(_: c_int, _: *const c_char, _: *const c_void, _: *const c_char) {}

        let (api, target) = (self.optimizer.as_ref()?, self.target_env(target_env).ok()?);
        let mut binary = ptr::null_mut();
        // SAFETY: the words outlive the call. Each object is ours or null, and is destroyed after its last use.
        unsafe {
            let (optimizer, settings) = ((api.spvOptimizerCreate)(target), (api.spvOptimizerOptionsCreate)());
            (api.spvOptimizerSetMessageConsumer)(optimizer, ignore);
            // It would validate with other options than the device's.
            (api.spvOptimizerOptionsSetRunValidator)(settings, false);

            if passes.iter().all(|pass| (api.spvOptimizerRegisterPassFromFlag)(optimizer, pass.as_ptr())) {
                (api.spvOptimizerRun)(optimizer, words.as_ptr(), words.len(), &mut binary, settings);
            }
            let optimized = binary.as_ref().map(|it| slice::from_raw_parts(it.items, it.count).to_vec());
            (self.core.spvBinaryDestroy)(binary);
            (api.spvOptimizerOptionsDestroy)(settings);
            (api.spvOptimizerDestroy)(optimizer);
            optimized
        }
    }

    /// `None` where SPIRV-Tools cannot parse the module.
    pub fn disassemble(&self, words: &[u32]) -> Option<String> {
        // With comments or nested indents as well, the disassembler crashes on broken modules.
        const INDENT: u32 = 1 << 3;
        const FRIENDLY_NAMES: u32 = 1 << 6;
        let (core, target) = (&self.core, self.target_env("spv1.6").ok()?);
        let (mut text, mut diagnostic) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the words outlive the call. Each object is ours or null, and is destroyed after its last use.
        unsafe {
            let (context, style) = ((core.spvContextCreate)(target), INDENT | FRIENDLY_NAMES);
            (core.spvBinaryToText)(context, words.as_ptr(), words.len(), style, &mut text, &mut diagnostic);
            let bytes = text.as_ref().map(|it| slice::from_raw_parts(it.items, it.count));
            let listing = bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned());
            (core.spvTextDestroy)(text);
            (core.spvDiagnosticDestroy)(diagnostic);
            (core.spvContextDestroy)(context);
            listing
        }
    }

    /// The module gets the highest SPIR-V version of `target_env`. Ids that are written as numbers keep them.
    pub fn assemble(&self, text: &str, target_env: &str) -> Result<Vec<u32>, String> {
        const PRESERVE_NUMERIC_IDS: u32 = 1 << 1;
        let (core, target) = (&self.core, self.target_env(target_env)?);
        let (mut binary, mut diagnostic) = (ptr::null_mut(), ptr::null_mut());
        // The lexer may look at the byte after the text.
        let source = CString::new(text).map_err(|_| "it holds a NUL")?;
        // SAFETY: the text outlives the call. Each object is ours or null, and is destroyed after its last use.
        unsafe {
            let (context, start) = ((core.spvContextCreate)(target), source.as_ptr().cast());
            let assemble = core.spvTextToBinaryWithOptions;
            assemble(context, start, text.len(), PRESERVE_NUMERIC_IDS, &mut binary, &mut diagnostic);
            let words = binary.as_ref().map(|it| slice::from_raw_parts(it.items, it.count).to_vec());
            let why = diagnostic
                .as_ref()
                .map(|it| format!("line {}: {}", it.line + 1, CStr::from_ptr(it.error).to_string_lossy()));
            (core.spvBinaryDestroy)(binary);
            (core.spvDiagnosticDestroy)(diagnostic);
            (core.spvContextDestroy)(context);
            words.ok_or_else(|| why.unwrap_or_default())
        }
    }

    fn target_env(&self, name: &str) -> Result<c_int, String> {
        let (text, mut target) = (CString::new(name).unwrap_or_default(), 0);
        // SAFETY: both pointers are to locals.
        let is_known = unsafe { (self.core.spvParseTargetEnv)(text.as_ptr(), &mut target) };
        is_known.then_some(target).ok_or_else(|| format!("it does not know the target {name}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_release_is_the_one_that_we_name() {
        assert_eq!(Library::built_in().version(), Some(Version::BUILT_IN));
    }
}
