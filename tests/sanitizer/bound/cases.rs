//! A faulty and a correct twin for each rule of what is bound. In a word `a|b`, `a` is the faulty twin's and `b` the correct one's.

pub struct Case {
    /// The short ids of the faulty twin's findings, each with `?` for a warning.
    pub ours: &'static str,
    pub words: &'static str,
    /// The declaration of `it` at binding 0, and a statement.
    pub source: (&'static str, &'static str),
    /// The Khronos layer's ids where they are others, and the reason.
    pub theirs: Option<(&'static str, &'static str)>,
}

const fn case(ours: &'static str, words: &'static str, source: (&'static str, &'static str)) -> Case {
    Case { ours, words, source, theirs: None }
}

impl Case {
    const fn theirs(self, ids: &'static str, why: &'static str) -> Self {
        Self { theirs: Some((ids, why)), ..self }
    }
}

pub const SAMPLE: (&str, &str) = ("uniform sampler2D it", "kept = textureLod(it, vec2(0), 0).x");
const SAMPLE_UINT: (&str, &str) = ("uniform usampler2D it", "kept = textureLod(it, vec2(0), 0).x");
const SHADOW: (&str, &str) = ("uniform sampler2DShadow it", "kept = textureLod(it, vec3(0), 0)");
const SEPARATE: (&str, &str) = (
    "uniform texture2D it; layout(binding = 1) uniform sampler own;\nfloat read(texture2D t, sampler s) { return textureLod(sampler2D(t, s), vec2(0), 0).x; } // here",
    "kept = read(it, own)",
);
const BLOCK: (&str, &str) = ("uniform Block { vec4 first; vec4 rest[3]; } it", "kept = it.rest[1].y");
const ANY_ELEMENT: (&str, &str) = ("uniform sampler2D it[4]", "kept = textureLod(it[P], vec2(0), 0).x");
const BEHIND_A_BRANCH: (&str, &str) =
    ("uniform sampler2D it[4]", "if (P > 0) kept = textureLod(it[3], vec2(0), 0).x");
const AT_RUN_TIME: &str = "only its GPU-assisted checks look at that";
const NO_BRANCHES: &str = "it does not tell whether an access happens";

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("08600", "unbound|", SAMPLE),
    case("08600", "other-layout|", SAMPLE),
    case("08601", "unpushed|", ("uniform sampler2D it", "kept = Q")).theirs("", "it gives the same fault the id 08602"),
    case("08601?", "bytes=4|", ("uniform sampler2D it", "kept = Q")).theirs("", "it asks only whether anything was pushed"),
    case("08114", "unwritten|", SAMPLE),
    case("08114", "destroyed|", SAMPLE),
    case("08114", "mutable kind=STORAGE_IMAGE|kind=SAMPLED_IMAGE", SEPARATE).theirs("", AT_RUN_TIME),
    case("06935", "kind=UNIFORM_BUFFER range=36|range=40", BLOCK).theirs("", AT_RUN_TIME),
    case("06935", "kind=UNIFORM_BUFFER_DYNAMIC range=64 offset=224|offset=192", BLOCK).theirs("", AT_RUN_TIME),
    case("08613", "object kind=STORAGE_BUFFER range=16|range=20", ("buffer Block { uint words[]; } it", "it.words[4] = P")).theirs("", AT_RUN_TIME),
    case("06936", "kind=STORAGE_BUFFER range=16|range=20", ("buffer Block { uint words[]; } it", "atomicAdd(it.words[4], 1)")).theirs("", AT_RUN_TIME),
    case("07752", "view=3D|", SAMPLE),
    case("07752", "view=2D_ARRAY|", SAMPLE),
    case("07753", "format=R8G8B8A8_UINT|", SAMPLE),
    case("07753", "format=R8G8B8A8_SINT|format=R8G8B8A8_UINT", SAMPLE_UINT),
    case("07753", "kind=UNIFORM_TEXEL_BUFFER format=R32_UINT|", ("uniform samplerBuffer it", "kept = texelFetch(it, 0).x")),
    case("08725", "samples=4|", ("uniform sampler2D it", "kept = texelFetch(it, ivec2(0), 0).x")),
    case("08726", "|samples=4", ("uniform sampler2DMS it", "kept = texelFetch(it, ivec2(0), 0).x")),
    case("04470", "kind=STORAGE_IMAGE format=R64_UINT|format=R32_UINT", ("writeonly uniform uimage2D it", "imageStore(it, ivec2(0), uvec4(1))")),
    case("04471", "kind=STORAGE_IMAGE format=R32_UINT|format=R64_UINT", ("writeonly uniform u64image2D it", "imageStore(it, ivec2(0), u64vec4(1))")),
    case("04472", "kind=STORAGE_TEXEL_BUFFER format=R64_UINT|format=R32_UINT", ("writeonly uniform uimageBuffer it", "imageStore(it, 0, uvec4(1))")),
    case("04473", "kind=STORAGE_TEXEL_BUFFER format=R32_UINT|format=R64_UINT", ("writeonly uniform u64imageBuffer it", "imageStore(it, 0, u64vec4(1))")),
    case("storage-format?", "kind=STORAGE_IMAGE format=R32_SFLOAT|", ("layout(rgba8) uniform image2D it", "kept = imageLoad(it, ivec2(0)).x")),
    case("08795", "narrow kind=STORAGE_IMAGE |format=R32_SFLOAT", ("writeonly uniform image2D it", "imageStore(it, ivec2(0), vec4(P))")),
    case("04469", "narrow kind=STORAGE_TEXEL_BUFFER |format=R32_SFLOAT", ("writeonly uniform imageBuffer it", "imageStore(it, 0, vec4(P))")),
    case("06479", "compare |format=D32_SFLOAT", SHADOW),
    case("04553", "format=R32_UINT linear|", SAMPLE_UINT),
    case("04770", "format=R32_UINT mipmaps|", SAMPLE_UINT),
    case("02691 storage-format?", "kind=STORAGE_IMAGE format=R8G8B8A8_UINT|format=R32_UINT", ("layout(r32ui) uniform uimage2D it", "imageAtomicAdd(it, ivec2(0), 1)")),
    case("07888 storage-format?", "kind=STORAGE_TEXEL_BUFFER format=R8G8B8A8_UINT|format=R32_UINT", ("layout(r32ui) uniform uimageBuffer it", "imageAtomicAdd(it, 0, 1)")),
    case("07027", "kind=STORAGE_IMAGE needs-formats|", ("writeonly uniform image2D it", "imageStore(it, ivec2(0), vec4(1))")),
    case("07028", "kind=STORAGE_IMAGE needs-formats|", ("readonly uniform image2D it", "kept = imageLoad(it, ivec2(0)).x")),
    case("07029", "kind=STORAGE_TEXEL_BUFFER needs-formats|", ("writeonly uniform imageBuffer it", "imageStore(it, 0, vec4(1))")),
    case("07030", "kind=STORAGE_TEXEL_BUFFER needs-formats|", ("readonly uniform imageBuffer it", "kept = imageLoad(it, 0).x")),
    case("sampler-comparison?", "format=D32_SFLOAT |compare", SHADOW).theirs("", "it has no such check"),
    case("sampler-comparison?", "format=D32_SFLOAT compare|", SAMPLE).theirs("", "it has no such check"),
    case("08609", "view=2D_ARRAY unnormalized|", ("uniform sampler2DArray it", "kept = textureLod(it, vec3(0), 0).x")),
    case("08610", "unnormalized|", ("uniform sampler2D it", "kept = textureProjLod(it, vec3(1), 0).x")),
    case("08611", "unnormalized|", ("uniform sampler2D it", "kept = textureLodOffset(it, vec2(0), 0, ivec2(1)).x")),

    case("07752", "copy view=3D|", SAMPLE),
    case("07752", "template view=3D|", SAMPLE),
    case("07752", "pushed view=3D|", SAMPLE),
    case("07752", "secondary view=3D|", SAMPLE),
    case("07752", "object view=3D|", SAMPLE),
    case("07752", "late view=2D_ARRAY|", SAMPLE).theirs("", AT_RUN_TIME),
    case("07752", "late secondary view=2D_ARRAY|", SAMPLE).theirs("", AT_RUN_TIME),
    case("07752", "view=3D |groups=0", SAMPLE).theirs("07752", "it reports a dispatch of no groups too"),
    case("04553", "immutable format=R32_UINT linear|", SAMPLE_UINT),
    case("08610", "kind=SAMPLED_IMAGE unnormalized|", (
        "uniform texture2D it; layout(binding = 1) uniform sampler own;\nfloat read(texture2D t, sampler s) { return textureProjLod(sampler2D(t, s), vec3(1), 0).x; } // here",
        "kept = read(it, own)")),
    case("07752", "kind=SAMPLED_IMAGE view=3D|", SEPARATE),
    case("08114?", "count=4 half-written |partial", BEHIND_A_BRANCH).theirs("08114", NO_BRANCHES),
    case("08114", "count=4 partial half-written|", ("uniform sampler2D it[4]", "kept = textureLod(it[3], vec2(0), 0).x")).theirs("", AT_RUN_TIME),
    case("07752", "count=4 view=3D| |partial |half-written", ANY_ELEMENT),
    case("07752?", "view=3D|", ("uniform sampler2D it; void stop() { if (P > 0) return; kept = textureLod(it, vec2(0), 0).x; } // here", "stop()")),
    case("", "view=3D", ("uniform sampler2D it; layout(constant_id = 0) const bool IS_TEXTURED = false", "if (IS_TEXTURED) kept = textureLod(it, vec2(0), 0).x")).theirs("07752", NO_BRANCHES),
];
