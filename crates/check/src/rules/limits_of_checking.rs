//! Findings about the checking itself, and about what the driver did.

use super::rules;

rules! {
    TOO_LARGE is Unchecked: ["SPVGUARD-too-large"],
        "The code is larger than 64 MiB.",
        "check that codeSize is right; if it is, run spirv-val on the module";
    TOO_NEW is Unchecked: ["SPVGUARD-newer-than-validator"],
        "The module uses something that no validator at hand knows.",
        "install a current SPIRV-Tools, as `spvguard doctor` describes";
    UNKNOWN_VALUE is Unchecked: ["SPVGUARD-unknown-value"],
        "A check depends on a value that cannot be known here.",
        "compare the value with the limit by hand";
    UNKNOWN_STRUCTURE is Unchecked: ["SPVGUARD-unknown-structure"],
        "A rule seems broken by a part of a pipeline whose chain has a structure that is newer than spvguard.",
        "look the structure up, or try a newer spvguard";
    ANALYSIS_LIMIT is Unchecked: ["SPVGUARD-analysis-limit"],
        "With its calls inlined, the entry point is too large to search for hazards. All other rules were checked.",
        "set SPVGUARD_HAZARDS=off, or ignore this id";
    CRASHED is Unchecked: ["SPVGUARD-validator-crashed"],
        "The validator or the optimizer crashed on this shader.",
        "try a newer spirv-val; such a shader may crash drivers too";
    TIMED_OUT is Unchecked: ["SPVGUARD-time-limit"],
        "Checking this shader took more than its limit of time.",
        "run spirv-val on it; such a shader may stall drivers too";
    OUT_OF_MEMORY is Unchecked: ["SPVGUARD-memory-limit"],
        "Checking this shader took more than its limit of memory.",
        "run spirv-val on it; such a shader may exhaust drivers too";
    NO_VALIDATOR is Unchecked: ["SPVGUARD-no-validator"],
        "The validator could not be run.",
        "check SPVGUARD_VALIDATOR and SPVGUARD_VAL_ARGS";
    LOST is Unchecked: ["SPVGUARD-lost-record"],
        "The shader's code could not be read back from the journal.",
        "keep the run folder in place, on a disk with room, while the program runs";
    DRIVER_REFUSED is Warning: ["SPVGUARD-driver-refused"],
        "The driver answered a creation call with an error code.",
        "if the shader has no other finding, send it to the driver's vendor";
    DRIVER_CRASHED is Warning: ["SPVGUARD-driver-crashed"],
        "In a replay, the driver crashed on this shader, or passed its limit of time or memory.",
        "if the shader has no error, shrink it with `spvguard reduce --on`, and send that to the driver's vendor";
    IN_FLIGHT is Warning: ["SPVGUARD-in-flight"],
        "The program ended while the driver was working on this shader. Where it was stopped from outside, that may be chance.",
        "`spvguard replay` shows whether the driver really fails on it";
    SUSPECT is Warning: ["SPVGUARD-device-lost"],
        "The device was lost while this shader was bound in work that the program had not seen finish. It is a suspect, and may be innocent.",
        "start with the first suspects in the summary, and look for an endless loop or an access out of bounds";
    STALLED is Warning: ["SPVGUARD-stalled-work"],
        "The program died while it had work with this shader that made no progress. It is a suspect, and may be innocent.",
        "start with the first suspects in the summary, and look for an endless loop";
}
