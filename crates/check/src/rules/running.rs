//! What only a running shader shows. The sanitizer checks these.

use super::rules;

rules! {
    ARRAY: ["SPVGUARD-array-bounds"],
        "An index passed the declared length of an array, a vector or a matrix. Robust access does not cover that.",
        "clamp the index, or declare the array at its real size; the rewrite clamp-indexes cures it meanwhile";
    BUFFER: ["SPVGUARD-buffer-bounds"],
        "An index passed the range that is bound of a storage buffer, and robust access is off (06936).",
        "test the index against the buffer's length, bind a larger range, or enable robustBufferAccess; the rewrite clamp-indexes cures it meanwhile";
    DESCRIPTOR: ["SPVGUARD-descriptor-bounds"],
        "An index passed the end of an array of descriptors (10068).",
        "clamp the index, and look for a stale or missing one in the data; the rewrite clamp-indexes cures it meanwhile";
    TEXEL: ["SPVGUARD-texel-bounds"],
        "A texel was fetched or read outside its image, and robust access is off.",
        "clamp the coordinate to the image's size, or enable robustImageAccess";
    LOOP is Warning: ["SPVGUARD-endless-loop"],
        "A loop passed its budget of turns. Without the sanitizer it would likely hang the GPU.",
        "look for a step of 0, a NaN or a bound from garbage in its condition; the rewrite bound-loops ends it meanwhile; if it is honest work, raise SPVGUARD_LOOP_BUDGET";
    DIVISION is Warning: ["SPVGUARD-division-by-zero"],
        "An integer was divided by 0. The behaviour is undefined, even where the result is then dropped.",
        "select a divisor of 1 before the division, and the intended result after it";
    DOMAIN is Warning: ["SPVGUARD-undefined-result"],
        "A shift, a bit field, a conversion to an integer, a power, a root, a logarithm, an arc or a clamp had operands outside its domain, and the result was used. GPUs differ in it.",
        "clamp or mask the operand first";
    NON_FINITE is Warning: ["SPVGUARD-nan"],
        "A NaN left the shader, or an infinity left it in a color or a position. It usually shows as black pixels or missing triangles.",
        "guard that instruction against 0, or look at what wrote that input; the rewrite finite-outputs turns it into 0 meanwhile";
    UNWRITTEN is Warning: ["SPVGUARD-uninitialized"],
        "A local, private or shared value was used before anything had written it.",
        "give the variable a value on every path; the rewrite zero-init cures it meanwhile";
    INACTIVE_LANE is Warning: ["SPVGUARD-inactive-lane"],
        "A subgroup operation read a lane that was not active or does not exist, and the result was used.",
        "move the operation out of the branch, and do not assume a subgroup's size";
    NON_UNIFORM: ["RuntimeSpirv-subgroupSize-10149"],
        "The index of a descriptor differed within a subgroup, and the operand of the access is not decorated NonUniform.",
        "use nonuniformEXT or NonUniformResourceIndex, and see that the decoration reaches the pointer or the sampled image; the rewrite non-uniform cures it meanwhile";
    BARRIER: ["SPVGUARD-missed-barrier"],
        "Some invocations of a workgroup did not come to a barrier at which others waited.",
        "move the barrier out of the branch, or the early return behind it";
    RACE: ["SPVGUARD-shared-race"],
        "Two invocations were at one word of shared memory, one of them writing, with no barrier between.",
        "put a barrier between the write and the other access";
    MISALIGNED: ["RuntimeSpirv-PhysicalStorageBuffer64-06315"],
        "A device address was not a multiple of the alignment that its access states.",
        "align the address, or state a smaller buffer_reference_align";
    DANGLING: ["RuntimeSpirv-PhysicalStorageBuffer64-11819"],
        "A device address was null, or lay in no live buffer.",
        "look for a buffer that was destroyed, an offset past its end, or a pointer that was never set";
}
